"""What the data, the splits, the selected model and the test rows say about how to read the score.

Each check returns its finding, or None. It gives advice only where that has not been taken yet and
can be, and in a form to paste.
"""

from knnlab.features.findings import CLASSIFY_ADVICE, report_cut_documents
from knnlab.finding import Finding
from knnlab.records.encoding import EncodeResult
from knnlab.report.findings import data, model, order, testing
from knnlab.report.results import Results
from knnlab.report.uncertainty import check_calibration_size
from knnlab.store.records import load_record, read_result
from knnlab.text.translation import compose

# In the order in which the findings are listed.
_CHECKS = (
    order.check_time_order,
    order.check_serial_rows,
    data.check_imbalance,
    testing.check_duplicate_rows,
    data.check_leaking_feature,
    model.check_unscaled_features,
    model.check_scaled_cosine,
    model.check_covariance,
    model.check_jaccard_counts,
    model.check_unused_parameters,
    data.check_small_classes,
    testing.check_unseen_classes,
    testing.check_unseen_labels,
    testing.check_small_test_set,
    model.check_dropped_ks,
    model.check_dropped_dimensions,
    testing.check_few_positives,
    model.check_k_at_edge,
    testing.check_interval,
    testing.check_baseline,
    testing.check_ties,
    testing.check_unknown_terms,
    check_calibration_size,
)


def list_findings(results: Results) -> list[Finding]:
    """Return the findings from reading the data and any new rows, and then those of the checks."""
    checked = [check(results) for check in _CHECKS]
    from_checks = [finding for finding in checked if finding]
    # Of two findings with one code, the check's has seen the test rows, and so says more.
    codes = {finding.code for finding in from_checks}
    if results.order.time:  # Detected groups do not apply to rows in time order.
        codes.add("grouped_rows")
    from_reading = [
        finding for finding in results.description.findings if finding.code not in codes
    ]
    if "new_rows" in results.inputs:
        from_reading = [finding.without_advice(CLASSIFY_ADVICE) for finding in from_reading]
        from_reading += load_record(results.inputs["new_rows"], "findings.json", list[Finding])
        from_reading += load_record(results.inputs["apply"], "findings.json", list[Finding])
    if results.final_model.first.distance.is_encoded:
        from_reading = [finding for finding in from_reading if finding.code != "no_known_term"]
    return from_reading + _list_cut_documents(results) + from_checks


def _list_cut_documents(results: Results) -> list[Finding]:
    encodings = [(encoding, compose("the data")) for encoding in results.encodings.values()]
    if "new_vectors" in results.inputs and results.final_model.first.distance.is_encoded:
        of_new_rows = read_result(results.inputs["new_vectors"], EncodeResult)
        encodings.append((of_new_rows, compose("the new rows")))
    findings = []
    for encoding, source in encodings:
        name = encoding.identity.name
        findings += report_cut_documents(encoding.n_cut, encoding.most_tokens, name, source)
    return findings


def select_new_findings(of_variant: list[Finding], of_base: list[Finding]) -> list[Finding]:
    """Return a variant's findings that its base does not have. One may be why the variant wins.

    They lose any advice to set an option, which would change the base and not the variant.
    """
    # Another feature that leaks is news, even if the base has such a feature too.
    known_codes = {finding.code for finding in of_base} - {"leaky_feature"}
    return [
        finding.without_options()
        for finding in of_variant
        if finding.code not in known_codes and finding not in of_base
    ]
