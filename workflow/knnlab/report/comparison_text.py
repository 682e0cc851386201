"""A comparison of experiments in words: its table, its findings and its notes."""

from dataclasses import replace

from knnlab.constants import BASE
from knnlab.finding import Finding
from knnlab.methods.rivals import RIVALS
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import (
    SIGNIFICANT_VERDICTS,
    Comparison,
    ExperimentRow,
    Verdict,
    name_variant,
)
from knnlab.report.finding_titles import NameFinding, get_code
from knnlab.report.formatting import (
    format_difference,
    format_difference_interval,
    format_interval,
    format_p_value,
    format_table_score,
    format_value,
)
from knnlab.report.sentences import (
    fill,
    fill_plural,
    join_clauses,
    join_items,
    join_with_or,
    translate,
)
from knnlab.report.text_table import (
    DATASET_COLUMN,
    INTERVAL_COLUMN,
    P_VALUE_COLUMN,
    SCORE_COLUMN,
    VARIANT_COLUMN,
    VERDICT_COLUMN,
    ColumnHeader,
    TextTable,
)
from knnlab.text.phrases import format_list

_MOST_FINDINGS = 20
_MOST_NAMES_FOR_FINDING = 3
_SECTIONS_THAT_DECIDE_ROWS = ("data.", "generate.", "split.")
_KEYS_THAT_KEEP_TEST_ROWS = {
    *("split.label_noise", "split.train_size"),
    *("data.drop", "data.features", "data.categorical", "data.names"),
}


def describe_compared_score(comparison: Comparison) -> str:
    """Return the name of the score, with its positive class if it depends on one."""
    scores = [SCORES[name] for name in comparison.score_names]
    positives = {row.positive for row in comparison.rows if row.positive is not None}
    if len(positives) > 1:
        return fill(
            "{score} for the positive class that ablation.csv names",
            score=join_with_or([score.describe() for score in scores]),
        )
    positive = next(iter(positives), None)
    return join_with_or([score.describe(positive) for score in scores])


def tabulate_comparison(comparison: Comparison, name_finding: NameFinding = get_code) -> TextTable:
    """Return each variant's test against its base, or without variants each score's interval."""
    has_datasets = len(comparison.datasets) > 1
    has_variants = len(comparison.variants) > 1
    columns = [DATASET_COLUMN] if has_datasets else []
    columns += [ColumnHeader(key, is_text=True) for key in comparison.crossed]
    if has_variants:
        columns += [VARIANT_COLUMN, SCORE_COLUMN, ColumnHeader("Difference"), INTERVAL_COLUMN]
        columns += [P_VALUE_COLUMN, VERDICT_COLUMN]
    else:
        columns += [SCORE_COLUMN, INTERVAL_COLUMN]

    rows = []
    significant_rows = set()
    for position, row in enumerate(comparison.rows):
        cells = [row.dataset] if has_datasets else []
        cells += [format_value(row.values[key]) for key in comparison.crossed]
        score = format_table_score(row.score_name, row.score, row.measured_on)
        verdict = comparison.judge(row)
        if has_variants:
            cells += [
                name_variant(row.variant),
                score,
                *_format_test(row),
                _format_verdict(row, verdict, name_finding),
            ]
        else:
            cells += [score, format_interval(row.score_name, row.score_interval)]
        rows.append(cells)
        if verdict in SIGNIFICANT_VERDICTS:
            significant_rows.add(position)
    return TextTable(columns, rows, significant_rows)


def tabulate_rivals(rivals: Comparison) -> TextTable:
    """Return the kNN's score, and each rival's test against it."""
    table = tabulate_comparison(rivals)
    rows = [
        ["kNN" if row.variant == BASE else translate(RIVALS[row.variant].name), *cells[1:]]
        for row, cells in zip(rivals.rows, table.rows, strict=True)
    ]
    return replace(
        table, columns=[ColumnHeader("Model", is_text=True), *table.columns[1:]], rows=rows
    )


def _format_test(row: ExperimentRow) -> list[str]:
    """Return the cells of the difference from the base, its interval, and Holm's p-value."""
    difference = ""
    if row.variant != BASE and row.difference is not None:
        difference = format_difference(row.score_name, row.difference)
    if row.p_holm is None:
        return [difference, "", ""]
    interval = format_difference_interval(row.score_name, row.difference_interval)
    return [difference, interval, format_p_value(row.p_holm)]


def _format_verdict(row: ExperimentRow, verdict: Verdict | None, name_finding: NameFinding) -> str:
    """Return the verdict, followed by the names of the row's findings."""
    pieces = []
    if verdict is Verdict.NOT_TESTED:
        pieces.append(fill("not tested: {reason}", reason=row.why))
    elif verdict:
        pieces.append(translate(verdict.value))
    if row.findings:
        names = join_items(map(name_finding, row.findings))
        pieces.append(f"[{names}]")
    return " ".join(pieces)


def group_findings(comparison: Comparison) -> dict[Finding, str]:
    """Return the experiments that have each finding. Those that may explain a win come first."""
    has_datasets = len(comparison.datasets) > 1
    names_by_finding: dict[Finding, list[str]] = {}
    for row in sorted(comparison.rows, key=lambda row: comparison.judge(row) is not Verdict.BETTER):
        name = comparison.name_experiment(row)
        if has_datasets:
            name = f"{row.dataset}: {name}"
        for finding in row.findings:
            names_by_finding.setdefault(finding, []).append(name)

    grouped = {}
    for finding, names in list(names_by_finding.items())[:_MOST_FINDINGS]:
        shown = join_clauses(names[:_MOST_NAMES_FOR_FINDING])
        n_more = len(names) - _MOST_NAMES_FOR_FINDING
        if n_more > 0:
            shown = fill("{names} and {n:,} more", names=shown, n=n_more)
        grouped[finding] = shown
    return grouped


def list_pairing_notes(comparison: Comparison) -> list[str]:
    """Return a note if crossing some keys would let variants be tested that now cannot be."""
    unpaired_keys = {key for row in comparison.rows if row.unpaired for key in row.changed}
    paired_keys = {key for row in comparison.rows if not row.unpaired for key in row.changed}
    keys_to_cross = {
        key
        for key in unpaired_keys - paired_keys - _KEYS_THAT_KEEP_TEST_ROWS
        if key.startswith(_SECTIONS_THAT_DECIDE_ROWS)
    }
    if not keys_to_cross or unpaired_keys | paired_keys == keys_to_cross:
        return []
    note = fill_plural(
        "Variants that change {keys} have other test rows or labels than the base, so they are not "
        "tested. List it under ablation.across, and the other changes are tested under each value.",
        "Variants that change {keys} have other test rows or labels than the base, so they are not "
        "tested. List those keys under ablation.across, and the other changes are tested under "
        "each value.",
        len(keys_to_cross),
        keys=format_list(sorted(keys_to_cross)),
    )
    return [note]
