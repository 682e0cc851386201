"""From an aligned table to the matrix of features that its schema describes."""

import numpy as np

from knnlab.data import dates
from knnlab.data.align import Aligned
from knnlab.data.numbers import NumberReader, compact
from knnlab.data.schema import Feature, Schema
from knnlab.data.vocabulary import MISSING, Vocabulary
from knnlab.knn.types import Numbers


def _values(reader: NumberReader, position: int, feature: Feature, case: str | None) -> Numbers:
    if feature.kind == "number":
        return reader.checked(position, reader.read(position))
    if feature.kind == "date":
        return dates.days(reader, position, feature.day_first)
    table, categories = reader.table, feature.categories
    cells = table.columns[position].cells
    codes = Vocabulary(categories, case).codes(table, feature.name, cells, reader.is_missing, False)
    if "" in categories:
        codes[codes == MISSING] = categories.index("")
    return compact(np.where(codes < 0, len(categories), codes))


def features(aligned: Aligned, schema: Schema) -> Numbers:
    """(rows, features): NaN for a missing number, and codes for categories."""
    reader = NumberReader(aligned.table, schema.missing)
    columns = [
        _values(reader, aligned.positions[f.name], f, schema.letter_case) for f in schema.features
    ]
    dtype = np.result_type(*{column.dtype for column in columns})
    matrix = np.empty((len(aligned.table), len(columns)), dtype=dtype)
    for start in range(0, len(columns), 32):  # In strips, as a column at a time is slow to write.
        strip = np.array(columns[start : start + 32], dtype=dtype)
        for first in range(0, len(matrix), 1024):
            matrix[first : first + 1024, start : start + 32] = strip[:, first : first + 1024].T
    return matrix


def identifiers(aligned: Aligned, schema: Schema) -> dict[str, list[str]]:
    columns = {name: aligned.column(name) for name in schema.identifiers}
    return {name: column.cells.texts() for name, column in columns.items() if column}
