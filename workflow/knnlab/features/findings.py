"""The findings on how a table was read, encoded and grouped."""

from knnlab.features.encoded_labels import EncodedLabels
from knnlab.features.encoding import EncodedTable, EncodingLog
from knnlab.features.groups import GroupCounts
from knnlab.finding import Finding
from knnlab.text.phrases import format_count, format_list, format_option, quote_cell, shorten

# A run that has a `predict.path` leaves this advice out.
CLASSIFY_ADVICE = "to predict them, name their file as predict.path"


def report_encoding(encoded: EncodedTable, source: str, has_encoder: bool = False) -> list[Finding]:
    """Return the findings on one table. `source` names it, and in a run holds no path.

    If the rows go to a pretrained encoder, the size of their pixels is of no concern.
    """
    log = encoded.log
    findings = _report_merged_values(source, _list_respellings(log))
    resizing_note = None if has_encoder else encoded.table.resizing_note
    actions = "; ".join(filter(None, [*encoded.table.notes, resizing_note]))
    if actions:
        findings.append(Finding("file_layout", f"In {source}, knnlab {actions}."))
    if log.n_bounds:
        columns = format_list(
            f"{shorten(name)} ({format_count(n_cells, 'cell')})"
            for name, n_cells in log.n_bounds.items()
        )
        statement = (
            f"In {source}, cells such as <5 or 3+ are read as the plain number (5 or 3) in "
            f"{columns}."
        )
        advice = ("data.categorical treats a column as categories instead",)
        findings.append(Finding("bounds", statement, advice))
    if log.unseen:
        findings.append(_report_unseen_categories(log, source))
    if log.empty_columns:
        columns = format_list(log.empty_columns)
        statement = f"In {source}, {columns} has no values at all."
        findings.append(Finding("empty_column", statement))
    findings += report_gaps(log.n_gaps, source)
    if log.ignored_indices:
        columns = format_list(log.ignored_indices)
        statement = f"In {source}, knnlab ignored indices that are not features: {columns}."
        findings.append(Finding("file_layout", statement))
    return findings + report_unknown_documents(log.n_unknown_documents, source)


def _list_merges(column: str, merged: dict[str, str]) -> list[str]:
    """Return an item for each spelling in a column that was read as another."""
    return [
        f"{quote_cell(cell)} as {quote_cell(name)} in {shorten(column)}"
        for cell, name in merged.items()
    ]


def _list_respellings(log: EncodingLog) -> list[str]:
    """Return an item for each cell or column that was read otherwise than it is spelt."""
    items = [f"True and False as 1 and 0 in {shorten(name)}" for name in log.truth_columns]
    for name, (cell, mark) in log.usual_marks.items():
        if mark == ",":
            item = "{cell} in {column} with the decimal comma that it had in training"
        else:
            item = "{cell} in {column} with the decimal point that it had in training"
        items.append(item.format(cell=quote_cell(cell), column=shorten(name)))
    for name, merged in log.merged.items():
        items += _list_merges(name, merged)
    return items


def _report_merged_values(source: str, items: list[str]) -> list[Finding]:
    if not items:
        return []
    return [Finding("merged_values", f"In {source}, knnlab read {format_list(items, 6, 200)}.")]


def _report_unseen_categories(log: EncodingLog, source: str) -> Finding:
    items = []
    for unseen in log.unseen:
        rows = format_count(unseen.n_rows, "row")
        cells = format_list(map(quote_cell, unseen.cells), 4)
        items.append(f"{shorten(unseen.feature.name)} ({rows}: {cells})")
    statement = (
        f"In {source}, some values were not in training, and so match no training row: "
        f"{format_list(items, 6, 300)}."
    )
    return Finding("unseen_category", statement, ("check their spelling",))


def report_gaps(n_gaps: int, source: str) -> list[Finding]:
    """Report the values that were filled in within the series of `source`."""
    if n_gaps == 0:
        return []
    statement = (
        f"In {source}, knnlab filled in {format_count(n_gaps, 'missing value')} within the series, "
        "by straight lines between the values on either side."
    )
    return [Finding("filled_gaps", statement)]


def report_cut_documents(n_cut: int, most_tokens: int, encoder: str, source: str) -> list[Finding]:
    """Report the documents in `source` that were longer than an encoder can read."""
    if n_cut == 0:
        return []
    statement = (
        f"The encoder {shorten(encoder, 100)} reads up to {most_tokens:,} tokens (words or pieces "
        f"of words), and so saw only the start of {format_count(n_cut, 'document')} of {source}."
    )
    return [Finding("cut_documents", statement)]


def report_unknown_documents(n_documents: int, source: str) -> list[Finding]:
    """Report the documents in `source` that have no term of the training rows."""
    if n_documents == 0:
        return []
    statement = (
        f"No term is known in {format_count(n_documents, 'document')} of {source}; each is "
        "equally far from all training rows, and so is predicted from all of them."
    )
    return [Finding("no_known_term", statement)]


def report_labels(labels: EncodedLabels, column: str) -> list[Finding]:
    """Report the labels that were read as another spelling, and the rows without a label."""
    findings = _report_merged_values("the labels", _list_merges(column, labels.merged))
    n_unlabelled = sum(int((~is_labelled).sum()) for is_labelled in labels.is_labelled)
    if n_unlabelled:
        statement = f"The run left out {format_count(n_unlabelled, 'row')} without a label."
        advice = [CLASSIFY_ADVICE]
        if labels.missing_words:
            words = format_list(labels.missing_words)
            advice.append(f"if {words} is a class, list {shorten(column)} in data.categorical")
        findings.append(Finding("unlabelled_rows", statement, tuple(advice)))
    return findings + labels.findings


def report_possible_identifiers(names: list[str], dropped: list[str]) -> list[Finding]:
    """Report features that may only number the rows. The advice keeps the `dropped` columns."""
    if not names:
        return []
    statement = (
        f"{format_list(names)} holds whole numbers that are nearly all different, and was used as "
        "a feature."
    )
    option = format_option("data.drop", [*dropped, *names])
    return [
        Finding("possible_identifier", statement, (f"if it only numbers the rows, use {option}",))
    ]


def report_groups(counts: GroupCounts) -> list[Finding]:
    """Report the groups that were detected, and the repeats that were not kept together."""
    findings = []
    if counts.grouping and counts.grouping.automatic:
        findings.append(_report_detected_groups(counts, counts.grouping.column))
    if counts.repeated_identifiers:
        columns = format_list(
            f"{name} ({n_rows:,} rows)" for name, n_rows in counts.repeated_identifiers.items()
        )
        statement = (
            f"Rows share their {columns}, but were not kept together in the splits, which "
            "overstates the score if they are alike."
        )
        option = format_option("data.group", next(iter(counts.repeated_identifiers)))
        advice = (f"{option} keeps them together",)
        findings.append(Finding("repeated_identifier", statement, advice))
    if counts.n_separable_duplicates:
        statement = (
            f"{counts.n_separable_duplicates:,} rows are duplicates that can fall on both sides of "
            "a split or fold, which overstates the score."
        )
        option = format_option("data.group", "duplicates")
        advice = (f"remove the duplicates, or use {option}",)
        findings.append(Finding("duplicate_rows", statement, advice))
    return findings


def _report_detected_groups(counts: GroupCounts, column: str | None) -> Finding:
    if column:
        template = (
            "{n_grouped:,} of {rows} share their {column}, so they were kept together, as "
            "{groups}, in every random split and in cross-validation."
        )
    else:
        template = (
            "{n_grouped:,} of {rows} are duplicates, so they were kept together, as {groups}, in "
            "every random split and in cross-validation."
        )
    statement = template.format(
        n_grouped=counts.n_grouped_rows,
        rows=format_count(counts.n_rows, "row"),
        column=shorten(column or ""),
        groups=format_count(counts.n_groups, "group"),
    )
    option = format_option("data.group", "none")
    return Finding("grouped_rows", statement, (f"{option} turns that off",))
