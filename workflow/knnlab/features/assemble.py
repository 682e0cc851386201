"""From the first table, and a test table if there is one, to a data set."""

from dataclasses import dataclass, replace
from itertools import compress, repeat

import numpy as np

from knnlab.arrays.duplicates import factorize_rows
from knnlab.arrays.types import Bools, Ints, Matrix
from knnlab.diagnostics.finding import Finding
from knnlab.features import convert, indices, terms
from knnlab.features.dataset import Features, RowMetadata
from knnlab.io.table import Cells, Table, fold
from knnlab.limits import check_limit
from knnlab.schema import classes, leaking_features
from knnlab.schema.align import Aligned, align
from knnlab.schema.columns import Choices, Schema
from knnlab.schema.groups import Finder, GroupingOptions, Groups
from knnlab.schema.infer import infer, possible_identifiers
from knnlab.schema.vocabulary import Vocabulary, in_order
from knnlab.text.phrases import format_count, format_list, format_option, shorten

_SOURCES = ("the data", "the test file")


@dataclass(frozen=True)
class Dataset:
    """`identifiers` has a cell for each row. `findings` say what was done in reading."""

    schema: Schema
    features: Features
    rows: RowMetadata
    identifiers: dict[str, list[str]]
    findings: list[Finding]
    groups: Groups


def _with_names(table: Table, names: list[str]) -> Table:
    """One name more than there are columns is that of labels which were kept apart."""
    if table.has_header:
        raise table.error(
            f"it has a header ({format_list(table.names, 4)}), and data.names is for a file without "
            "one. Remove that key, or set data.header to false if the line is data."
        )
    for own in (table, table.without_blank_columns()):
        columns = own.columns + ([own.labels] if own.labels else [])
        if len(names) in (len(own.columns), len(columns)):
            named = [c.named(name.strip()) for c, name in zip(columns, names, strict=False)]
            labels = named.pop() if len(named) > len(own.columns) else own.labels
            return replace(own, columns=named, labels=labels, has_header=True)
    raise table.error(
        f"it has {format_count(len(own.columns), 'column')}, but data.names has "
        f"{format_count(len(names), 'name')}. Name every column, the label and identifiers too."
    )


def first_file(table: Table, choices: Choices) -> tuple[Aligned, Schema]:
    table = (_with_names(table, choices.names) if choices.names else table).without_blank_columns()
    return Aligned(table, {name: i for i, name in enumerate(table.names)}), infer(table, choices)


def _label_cells(file: Aligned, schema: Schema) -> Cells:
    if file.table.labels:
        return file.table.labels.spelt
    positions = [file.positions[name] for name in schema.label_columns]
    if schema.one_hot:
        return classes.from_one_hot(file.table, positions, schema.one_hot)
    return file.table.columns[positions[0]].spelt


def _labels(file: Aligned, cells: Cells, name: str, known: Vocabulary, kept: set[str]) -> Ints:
    """Each row's class, or a negative code. `kept` are classes that look like missing values."""

    def is_missing(cell: str) -> bool:
        return classes.is_unlabelled(cell) and cell not in kept

    codes = known.codes(file.table, name, cells, is_missing, grow=True)
    check_limit("classes", len(known.names), f"{file.table.file}, column {shorten(name)}")
    if (codes < 0).all():
        raise file.table.error(
            f"no row has a label in column {shorten(name)}. Check data.label; "
            "unlabelled rows belong in predict.path."
        )
    return codes


def _unlabelled_rows(cells: list[Cells], codes: list[Ints], label: str) -> list[Finding]:
    if not (rows := sum(int((own < 0).sum()) for own in codes)):
        return []
    words = {
        own.distinct[code]
        for own, found in zip(cells, codes, strict=True)
        for code in np.unique(own.codes[found < 0])
    } - {"", "?"}
    advice = (
        f"; if {format_list(sorted(words))} is a class, list {shorten(label)} in data.categorical"
        if words
        else ""
    )
    return [
        Finding(
            "unlabelled_rows",
            f"Left out for want of a label: {format_count(rows, 'row')}{convert.TO_CLASSIFY}{advice}.",
        )
    ]


def _classified(
    files: list[Aligned], schema: Schema, choices: Choices
) -> tuple[list[str], list[Ints], list[Finding]]:
    """The classes in order, and each file's rows' places among them; negative for no label."""
    table, label = files[0].table, schema.label
    cells, known = [_label_cells(f, schema) for f in files], Vocabulary([], schema.letter_case)
    if schema.labels_apart:
        is_categorical = fold(label) in map(fold, choices.categorical)
    else:
        is_categorical = table.positions.get(label) in table.find_all(choices.categorical, "")
    kept = classes.kept_as_classes(cells[0], as_written=is_categorical)
    codes = [_labels(files[0], cells[0], label, known, kept)]
    if (trained := len(known.names)) < 2:
        words = [cell for cell in cells[0].distinct if classes.is_unlabelled(cell) and cell[1:]]
        advice = f" If {words[0]} is a class, list the label in data.categorical." if words else ""
        raise table.error(
            f"the label column {shorten(label)} has only one class, "
            f"'{shorten(known.names[0])}'. At least two are needed; check data.label.{advice}"
        )
    if len(files) > 1:
        codes.append(_labels(files[1], cells[1], label, known, kept))
        if not ((codes[1] >= 0) & (codes[1] < trained)).any() and not choices.archived:
            raise files[1].table.error(
                f"none of its classes ({format_list(known.names[trained:], 4)}) is a class of the "
                f"training file ({format_list(known.names[:trained], 4)}), so every answer would be "
                "wrong. Spell them alike, or check data.label and data.test_path."
            )
    names = in_order(known.names)
    place = {name: number for number, name in enumerate(names)}
    recode = np.array([*(place[name] for name in known.names), -1], dtype=np.int32)
    findings = convert.merged_values("the labels", convert.merges(known, label))
    return names, [recode[own] for own in codes], findings + _unlabelled_rows(cells, codes, label)


def _refuse_label_copy(table: Table, schema: Schema, features: Features, rows: RowMetadata) -> None:
    own = int((~rows.from_test_file).sum())
    if (copy := leaking_features.label_copy(features.values[:own], rows.labels[:own])) is not None:
        raise table.error(
            f"{shorten(schema.names[copy])} has one value for each class of "
            f"{shorten(schema.label)}, so it is the label over again and would give the answer "
            "away. Add it to data.drop, or name it in data.features to keep it."
        )


def _values(
    files: list[Aligned], schema: Schema, asks: bool, threads: int
) -> tuple[Schema, Matrix, list[Finding]]:
    """Of all the files' rows. Terms are only listed here; each part learns its own weights."""
    named = list(zip(files, _SOURCES, strict=False))
    if schema.cuts:
        texts = (text for file in files for text in convert.documents(file, schema))
        counts, known = terms.counted(texts, schema.cuts)
        if not known:
            raise files[0].table.error(
                f"{format_list(schema.names)} holds no word. Check data.text."
            )
        findings = [own for file, source in named for own in convert.layout(file.table, source)]
        return replace(schema, terms=known), counts, findings
    converted = [convert.features(file, schema, source, asks, threads) for file, source in named]
    pieces, findings = (
        [own.values for own in converted],
        [f for own in converted for f in own.findings],
    )
    if schema.is_sparse:
        from knnlab.arrays.sparse import stack

        schema = indices.add_unseen_features(schema, files[-1].table)
        pieces[0].resize(len(pieces[0]), len(schema.features))
        return schema, stack(pieces), findings
    return schema, np.concatenate(pieces) if pieces[1:] else pieces[0], findings


def _identifiers(
    files: list[Aligned], labelled: list[Bools], schema: Schema
) -> dict[str, list[str]]:
    """Those that the last file has, which holds the test rows."""
    each = [convert.identifiers(file, schema) for file in files]
    return {
        name: [
            cell
            for own, keep in zip(each, labelled, strict=True)
            for cell in compress(own.get(name, repeat("")), keep.tolist())
        ]
        for name in each[-1]
    }


def assemble(
    first: Aligned,
    schema: Schema,
    test: Table | None,
    choices: Choices,
    grouping: GroupingOptions = GroupingOptions(),
    threads: int = 1,
) -> Dataset:
    """Convert the first file, and the test file if there is one, into arrays of labelled rows."""
    files = [first] + ([] if test is None else [align(test, schema, labelled=True)])
    names, codes, findings = _classified(files, schema, choices)
    schema, labelled = replace(schema, classes=names), [own >= 0 for own in codes]
    schema, values, of_reading = _values(files, schema, not choices.archived, threads)
    findings, keep = of_reading + findings, np.concatenate(labelled)
    features = Features(values if keep.all() else values[keep], schema.levels)
    duplicate_ids = factorize_rows(features.values)[1].astype(np.int32)
    rows = RowMetadata(
        labels=np.concatenate(codes)[keep],
        numbers=np.concatenate([np.flatnonzero(some) + 1 for some in labelled]).astype(np.int32),
        from_test_file=np.arange(len(duplicate_ids)) >= labelled[0].sum(),
        duplicate_ids=duplicate_ids,
        groups=duplicate_ids[:0],
    )
    if len(schema.features) > 1 and not (choices.features or choices.archived or schema.is_sparse):
        _refuse_label_copy(first.table, schema, features, rows)
    groups = Finder(files, labelled, schema, rows, features.values).decide(choices, grouping)
    if serial := possible_identifiers(first.table, schema, choices):
        dropping = format_option("data.drop", [*choices.drop, *serial])
        findings.append(
            Finding(
                "possible_identifier",
                f"{format_list(serial)} holds whole numbers that are nearly all different, and was "
                f"used as a feature; if it only numbers the rows, use {dropping}.",
            )
        )
    identifiers = _identifiers(files, labelled, schema)
    rows = replace(rows, groups=groups.codes)
    return Dataset(schema, features, rows, identifiers, findings + groups.findings, groups)
