"""The findings on how a table was read, encoded and grouped."""

from knnlab.features.encoded_labels import EncodedLabels
from knnlab.features.encoding import EncodedTable, EncodingLog
from knnlab.features.groups import GroupCounts
from knnlab.finding import Finding
from knnlab.text.phrases import compose_count, compose_list, format_option, quote_cell, shorten
from knnlab.text.translation import Message, Text, compose, compose_joined

# A run that has a `predict.path` leaves this advice out.
CLASSIFY_ADVICE = compose("to predict them, name their file as predict.path")


def report_encoding(
    encoded: EncodedTable, source: Text, has_encoder: bool = False
) -> list[Finding]:
    """Return the findings on one table. `source` names it, and in a run holds no path.

    If the rows go to a pretrained encoder, the size of their pixels is of no concern.
    """
    log = encoded.log
    findings = _report_merged_values(source, _list_respellings(log))
    resizing_note = None if has_encoder else encoded.table.resizing_note
    notes = [note for note in [*encoded.table.notes, resizing_note] if note]
    if notes:
        actions = compose_joined("; ", notes)
        statement = compose("In {source}, knnlab {actions}.", source=source, actions=actions)
        findings.append(Finding("file_layout", statement))
    if log.n_bounds:
        columns = compose_list(
            compose("{name} ({detail})", name=shorten(name), detail=compose_count(n_cells, "cell"))
            for name, n_cells in log.n_bounds.items()
        )
        statement = compose(
            "In {source}, cells such as <5 or 3+ are read as the plain number (5 or 3) in "
            "{columns}.",
            source=source,
            columns=columns,
        )
        advice = (compose("data.categorical treats a column as categories instead"),)
        findings.append(Finding("bounds", statement, advice))
    if log.unseen:
        findings.append(_report_unseen_categories(log, source))
    if log.empty_columns:
        columns = compose_list(log.empty_columns)
        statement = compose(
            "In {source}, {columns} has no values at all.", source=source, columns=columns
        )
        findings.append(Finding("empty_column", statement))
    findings += report_gaps(log.n_gaps, source)
    if log.ignored_indices:
        template = "In {source}, knnlab ignored indices that are not features: {columns}."
        statement = compose(template, source=source, columns=compose_list(log.ignored_indices))
        findings.append(Finding("file_layout", statement))
    return findings + report_unknown_documents(log.n_unknown_documents, source)


def _list_merges(column: str, merged: dict[str, str]) -> list[Message]:
    """Return an item for each spelling in a column that was read as another."""
    return [
        compose(
            "{cell} as {name} in {column}",
            cell=quote_cell(cell),
            name=quote_cell(name),
            column=shorten(column),
        )
        for cell, name in merged.items()
    ]


def _list_respellings(log: EncodingLog) -> list[Message]:
    """Return an item for each cell or column that was read otherwise than it is spelt."""
    items = [
        compose("True and False as 1 and 0 in {column}", column=shorten(name))
        for name in log.truth_columns
    ]
    for name, (cell, mark) in log.usual_marks.items():
        if mark == ",":
            template = "{cell} in {column} with the decimal comma that it had in training"
        else:
            template = "{cell} in {column} with the decimal point that it had in training"
        items.append(compose(template, cell=quote_cell(cell), column=shorten(name)))
    for name, merged in log.merged.items():
        items += _list_merges(name, merged)
    return items


def _report_merged_values(source: Text, items: list[Message]) -> list[Finding]:
    if not items:
        return []
    statement = compose(
        "In {source}, knnlab read {items}.", source=source, items=compose_list(items, 6)
    )
    return [Finding("merged_values", statement)]


def _report_unseen_categories(log: EncodingLog, source: Text) -> Finding:
    items = []
    for unseen in log.unseen:
        rows = compose_count(unseen.n_rows, "row")
        cells = compose_list(map(quote_cell, unseen.cells), 4)
        name = shorten(unseen.feature.name)
        items.append(compose("{name} ({rows}: {cells})", name=name, rows=rows, cells=cells))
    statement = compose(
        "In {source}, some values were not in training, and so match no training row: {items}.",
        source=source,
        items=compose_list(items, 6),
    )
    return Finding("unseen_category", statement, (compose("check their spelling"),))


def report_gaps(n_gaps: int, source: Text) -> list[Finding]:
    """Report the values that were filled in within the series of `source`."""
    if n_gaps == 0:
        return []
    statement = compose(
        "In {source}, knnlab filled in {values} within the series, "
        "by straight lines between the values on either side.",
        source=source,
        values=compose_count(n_gaps, "missing value"),
    )
    return [Finding("filled_gaps", statement)]


def report_cut_documents(n_cut: int, most_tokens: int, encoder: str, source: Text) -> list[Finding]:
    """Report the documents in `source` that were longer than an encoder can read."""
    if n_cut == 0:
        return []
    statement = compose(
        "The encoder {encoder} reads up to {most_tokens:,} tokens (words or pieces "
        "of words), and so saw only the start of {documents} of {source}.",
        encoder=shorten(encoder, 100),
        most_tokens=most_tokens,
        documents=compose_count(n_cut, "document"),
        source=source,
    )
    return [Finding("cut_documents", statement)]


def report_unknown_documents(n_documents: int, source: Text) -> list[Finding]:
    """Report the documents in `source` that have no term of the training rows."""
    if n_documents == 0:
        return []
    statement = compose(
        "No term is known in {documents} of {source}; each is "
        "equally far from all training rows, and so is predicted from all of them.",
        documents=compose_count(n_documents, "document"),
        source=source,
    )
    return [Finding("no_known_term", statement)]


def report_labels(labels: EncodedLabels, column: str) -> list[Finding]:
    """Report the labels that were read as another spelling, and the rows without a label."""
    findings = _report_merged_values(compose("the labels"), _list_merges(column, labels.merged))
    n_unlabelled = sum(int((~is_labelled).sum()) for is_labelled in labels.is_labelled)
    if n_unlabelled:
        statement = compose(
            "The run left out {rows} without a label.", rows=compose_count(n_unlabelled, "row")
        )
        advice = [CLASSIFY_ADVICE]
        if labels.missing_words:
            words = compose_list(labels.missing_words)
            template = "if {words} is a class, list {column} in data.categorical"
            advice.append(compose(template, words=words, column=shorten(column)))
        findings.append(Finding("unlabelled_rows", statement, tuple(advice)))
    return findings + labels.findings


def report_possible_identifiers(names: list[str], dropped: list[str]) -> list[Finding]:
    """Report features that may only number the rows. The advice keeps the `dropped` columns."""
    if not names:
        return []
    statement = compose(
        "{columns} holds whole numbers that are nearly all different, and was used as a feature.",
        columns=compose_list(names),
    )
    option = format_option("data.drop", [*dropped, *names])
    advice = compose("if it only numbers the rows, use {option}", option=option)
    return [Finding("possible_identifier", statement, (advice,))]


def report_groups(counts: GroupCounts) -> list[Finding]:
    """Report the groups that were detected, and the repeats that were not kept together."""
    findings = []
    if counts.grouping and counts.grouping.automatic:
        findings.append(_report_detected_groups(counts, counts.grouping.column))
    if counts.repeated_identifiers:
        columns = compose_list(
            compose("{name} ({n:,} rows)", name=shorten(name), n=n_rows)
            for name, n_rows in counts.repeated_identifiers.items()
        )
        statement = compose(
            "Rows share their {columns}, but were not kept together in the splits, which "
            "overstates the score if they are alike.",
            columns=columns,
        )
        option = format_option("data.group", next(iter(counts.repeated_identifiers)))
        advice = (compose("{option} keeps them together", option=option),)
        findings.append(Finding("repeated_identifier", statement, advice))
    if counts.n_separable_duplicates:
        statement = compose(
            "{n:,} rows are duplicates that can fall on both sides of "
            "a split or fold, which overstates the score.",
            n=counts.n_separable_duplicates,
        )
        option = format_option("data.group", "duplicates")
        advice = (compose("remove the duplicates, or use {option}", option=option),)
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
    statement = compose(
        template,
        n_grouped=counts.n_grouped_rows,
        rows=compose_count(counts.n_rows, "row"),
        column=shorten(column or ""),
        groups=compose_count(counts.n_groups, "group"),
    )
    option = format_option("data.group", "none")
    return Finding("grouped_rows", statement, (compose("{option} turns that off", option=option),))
