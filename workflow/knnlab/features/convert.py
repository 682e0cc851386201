"""From an aligned table to the matrix of features that its schema describes."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Matrix, Numbers
from knnlab.diagnostics.finding import Finding
from knnlab.features import indices, terms
from knnlab.io import dates
from knnlab.io.numbers import NumberReader, compact
from knnlab.io.table import SparseColumn, Table
from knnlab.limits import LARGEST_VALUE
from knnlab.schema import prose
from knnlab.schema.align import Aligned
from knnlab.schema.classes import indicator
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.vocabulary import MISSING, UNKNOWN, Vocabulary
from knnlab.text.phrases import format_count, format_list, quote_cell, shorten

TO_CLASSIFY = "; to classify them, name their file as predict.path"
_ENOUGH_ROWS = 20  # For a column without one known value to be no accident.


@dataclass(frozen=True)
class Converted:
    """`values` (rows, features) has NaN for a missing number, and codes for categories."""

    values: Numbers
    findings: list[Finding]


class _Converter:
    """Keeps a list of the columns that were not taken just as written, by what was done."""

    def __init__(self, table: Table, schema: Schema, asks: bool) -> None:
        self._table, self._schema = table, schema
        self._reader = NumberReader(table, schema.missing, asks, schema.decimal_marks)
        self.bounds: list[str] = []
        self.unseen: list[str] = []
        self.merged: list[str] = []
        self.empty: list[str] = []

    def values(self, position: int, feature: Feature) -> Numbers:
        if feature.kind == "date":
            return dates.days(self._reader, position, feature.day_first)
        return (self._numbers if feature.kind == "number" else self._codes)(position, feature)

    def _numbers(self, position: int, feature: Feature) -> Numbers:
        column = self._table.columns[position]
        if column.holds_days and not column.is_blank:
            raise self._table.error(
                f"the column {shorten(feature.name)} holds dates, but held numbers in training. "
                "Give it the same type in both."
            )
        # A new file with semicolons may come from a spreadsheet that writes decimal commas.
        foreign = self._table.separator == ";" != self._schema.separator and feature.decimal == "."
        reading = self._reader.read(position, None if foreign else feature.decimal)
        all_words = reading.odd.any() and not reading.numbers
        if all_words and (truths := indicator(self._table, position)) is not None:
            self.merged.append(f"True and False as 1 and 0 in {shorten(feature.name)}")
            return compact(truths)
        if cell := self._reader.settled_by_usual_mark.get(position):
            mark = "comma" if feature.decimal == "," else "point"
            self.merged.append(
                f"{quote_cell(cell)} in {shorten(feature.name)} with the decimal {mark} "
                "that it had in training"
            )
        if bounds := int(reading.bounds.sum()):
            self.bounds.append(f"{shorten(feature.name)} ({format_count(bounds, 'cell')})")
        if np.isnan(reading.values[0]) and not reading.filled:
            self.empty.append(feature.name)
        return self._reader.checked(position, reading)

    def _codes(self, position: int, feature: Feature) -> Numbers:
        table, categories, name = self._table, feature.categories, shorten(feature.name)
        cells, named = table.columns[position].spelt, set(categories) - {""}
        known = Vocabulary(categories, self._schema.letter_case)
        codes = known.codes(
            table, feature.name, cells, lambda cell: self._reader.is_missing(cell, named), False
        )
        self.merged += merges(known, feature.name)
        if (unknown := codes == UNKNOWN).any():
            new = [cells.distinct[code] for code in np.unique(cells.codes[unknown])]
            if self._reader.asks and len(table) >= _ENOUGH_ROWS and not (codes >= 0).any():
                raise table.error(
                    f"the column {name} has none of the values that it had in training: "
                    f"{format_list(new, 4)} here, and {format_list(filter(None, categories), 4)} there. "
                    "Spell them alike, list them in data.missing, or train with the column in "
                    "data.drop."
                )
            shown = format_list(map(quote_cell, new), 4)
            self.unseen.append(f"{name} ({format_count(unknown.sum(), 'row')}: {shown})")
        elif not (codes >= 0).any():
            self.empty.append(feature.name)
        if "" in categories:
            codes[codes == MISSING] = categories.index("")
        return compact(np.where(codes < 0, len(categories), codes))


def merges(vocabulary: Vocabulary, column: str) -> list[str]:
    return [
        f"{quote_cell(cell)} as {quote_cell(name)} in {shorten(column)}"
        for cell, name in vocabulary.merged.items()
    ]


def merged_values(source: str, merged: list[str]) -> list[Finding]:
    text = f"In {source}, knnlab read {format_list(merged, 6, 200)}."
    return [Finding("merged_values", text)] if merged else []


def layout(table: Table, source: str) -> list[Finding]:
    text = f"In {source}, knnlab {'; '.join(table.notes)}."
    return [Finding("file_layout", text)] if table.notes else []


def no_known_term(documents: int, which: str) -> list[Finding]:
    text = (
        f"No term is known in {format_count(documents, 'document')} {which}; each is equally far from all "
        "training rows, and gets the classes' shares."
    )
    return [Finding("no_known_term", text)] if documents else []


def _findings(table: Table, done: _Converter, source: str) -> list[Finding]:
    found = merged_values(source, done.merged)
    found += layout(table, source)
    if done.bounds:
        found.append(
            Finding(
                "bounds",
                f"In {source}, cells such as <5 or 3+ count as the number at their bound in "
                f"{format_list(done.bounds)}; data.categorical makes a column categories instead.",
            )
        )
    if done.unseen:
        found.append(
            Finding(
                "unseen_category",
                f"In {source}, some values were not in training, and so match no training row: "
                f"{format_list(done.unseen, 6, 300)}; check their spelling.",
            )
        )
    if done.empty:
        text = f"In {source}, {format_list(done.empty)} has no value at all, and so tells nothing."
        found.append(Finding("empty_column", text))
    return found


def _side_by_side(columns: list[Numbers], threads: int) -> Numbers:
    dtype = np.result_type(*{column.dtype for column in columns})
    matrix = np.empty((len(columns[0]), len(columns)), dtype=dtype)

    def fill(first: int) -> None:  # In tiles, as a column at a time is slow to write.
        rows = slice(first, first + 4096)
        for start in range(0, len(columns), 32):
            tile = np.array([column[rows] for column in columns[start : start + 32]], dtype=dtype)
            matrix[rows, start : start + 32] = tile.T

    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if len(matrix) > 4096 else map)(fill, range(0, len(matrix), 4096)))
    return matrix


def _sparse(aligned: Aligned, schema: Schema, converter: _Converter) -> Matrix:
    from knnlab.arrays import sparse

    table, positions = aligned.table, [aligned.positions[name] for name in schema.names]
    inside = {
        i: own
        for i, p in enumerate(positions)
        if isinstance(own := table.columns[p], SparseColumn) and schema.features[i].kind == "number"
    }
    pieces = (
        [next(iter(inside.values())).matrix[:, [own.position for own in inside.values()]]]
        if inside
        else []
    )
    others = [i for i in range(len(positions)) if i not in inside]
    for start in range(0, len(others), 256):
        columns = [
            converter.values(positions[i], schema.features[i]) for i in others[start : start + 256]
        ]
        pieces.append(sparse.to_sparse_rows(_side_by_side(columns, 1)))
    rows = sparse.stack(pieces, side_by_side=True)
    rows = (
        sparse.to_sparse_rows(rows[:, np.argsort([*inside, *others])])
        if inside and others
        else rows
    )
    if len(odd := np.flatnonzero(~(np.abs(rows.data) <= LARGEST_VALUE))):
        place = table.place(int(sparse.find_row_of_entries(rows)[odd[0]]))
        raise table.error(
            f"{place}, column {shorten(schema.names[rows.indices[odd[0]]])} is missing or "
            "infinite, "
            "which sparse rows cannot be. Fill it in, or save the table dense."
        )
    return rows


def documents(aligned: Aligned, schema: Schema) -> list[str]:
    return prose.documents(aligned.table, [aligned.positions[name] for name in schema.names])


def features(
    aligned: Aligned, schema: Schema, source: str, asks: bool = True, threads: int = 1
) -> Converted:
    """Return the table's features. `source` names the file in the findings, which hold no path.

    After the schema's features come those of any indices that the first file did not use.
    """
    schema = indices.add_unseen_features(schema, aligned.table)
    if schema.index_range is not None:
        aligned = Aligned(aligned.table, aligned.table.positions | aligned.positions)
    converter = _Converter(aligned.table, schema, asks)
    if schema.cuts:
        counts, _ = terms.counted(documents(aligned, schema), schema.cuts, schema.terms)
        blank = no_known_term(int((np.diff(counts.indptr) == 0).sum()), f"of {source}")
        return Converted(counts, layout(aligned.table, source) + blank)
    if schema.is_sparse:
        values = _sparse(aligned, schema, converter)
    else:
        values = _side_by_side(
            [converter.values(aligned.positions[f.name], f) for f in schema.features], threads
        )
    findings = _findings(aligned.table, converter, source)
    return Converted(values, findings + _report_ignored_indices(aligned, schema, source))


def _report_ignored_indices(aligned: Aligned, schema: Schema, source: str) -> list[Finding]:
    """Report the indices of a LIBSVM file that are not features, such as those past the range."""
    table = aligned.table
    if table.index_range is None:
        return []
    matched = {aligned.positions.get(name) for name in schema.columns}
    ignored = [name for position, name in enumerate(table.names) if position not in matched]
    if not ignored:
        return []
    message = f"In {source}, knnlab ignored indices that are not features: {format_list(ignored)}."
    return [Finding("file_layout", message)]


def with_warnings(aligned: Aligned, schema: Schema, asks: bool = True) -> Numbers:
    """The features of a Python caller's rows, with a warning for each finding."""
    converted = features(aligned, schema, aligned.table.file, asks)
    for finding in converted.findings:
        warnings.warn(f"[{finding.code}] {finding.message}", stacklevel=5)
    return converted.values


def identifiers(aligned: Aligned, schema: Schema) -> dict[str, list[str]]:
    """With each document's start."""
    columns = {name: aligned.column(name) for name in schema.identifiers}
    found = {name: column.spelt.texts() for name, column in columns.items() if column}
    if schema.cuts:
        found[prose.EXCERPT] = list(map(prose.excerpt, documents(aligned, schema)))
    return found
