"""Reading each row's class from the column or columns that hold the label."""

import numpy as np

from knnlab.arrays.types import Floats, Numbers
from knnlab.io import spelling
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Cells, Table
from knnlab.schema.vocabulary import canonicalize
from knnlab.text.phrases import format_list

_TRUTH_VALUES = {canonicalize("0"): 0.0, canonicalize("1"): 1.0, "false": 0.0, "true": 1.0}
_FIRST_ROWS = 64  # These rule out most columns at once.


def is_unlabelled(cell: str) -> bool:
    """Return whether a cell's spelling means that there is no label. Na is sodium."""
    return cell.casefold() in spelling.MISSING and cell != "Na"


def find_classes_like_missing(cells: Cells, as_written: bool = False) -> set[str]:
    """Return the cells that look missing but are classes, as NA is beside EU and AS.

    With `as_written`, that is all of them but empty cells and ?, unless the classes are numbers.
    """
    classes = [cell for cell in cells.distinct if not is_unlabelled(cell)]
    if as_written and not all(map(spelling.is_number, classes)):
        return {cell for cell in cells.distinct if is_unlabelled(cell)} - {"", "?"}
    return {"NA"} if spelling.are_codes(classes) else set()


def _is_binary(values: Numbers) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def read_indicator(table: Table, position: int) -> Floats | None:
    """Return a column as 0, 1 and NaN (rows,), or None if it holds anything else."""
    content = table.columns[position].content
    if not isinstance(content, Cells):
        if _is_binary(content[:_FIRST_ROWS]) and _is_binary(content):
            return content.astype(np.float64)
        return None
    values = []
    for cell in content.distinct:
        value = np.nan if is_unlabelled(cell) else _TRUTH_VALUES.get(canonicalize(cell))
        if value is None:
            return None
        values.append(value)
    return np.array(values)[content.codes]


def _require_indicator(table: Table, position: int) -> Floats:
    values = read_indicator(table, position)
    if values is None:
        parsed = NumberReader(table, []).read(position)
        is_wrong = parsed.is_text | ~(np.isin(parsed.values, (0, 1)) | np.isnan(parsed.values))
        raise table.cell_error(
            position, int(is_wrong.argmax()), "is not 0 or 1, as a list in data.label needs."
        )
    return values


def read_indicators(table: Table, positions: list[int]) -> Numbers:
    """Return those columns as 0, 1 and NaN (columns, rows), or stop at any other cell."""
    indicators = np.empty((len(positions), len(table)), dtype=np.float32)
    for indicator, position in zip(indicators, positions, strict=True):
        indicator[:] = _require_indicator(table, position)
    return indicators


def decode_one_hot(table: Table, positions: list[int], names: list[str]) -> Cells:
    """Return each row's class, which is the name of the column in which it has a 1."""
    indicators = read_indicators(table, positions)
    n_ones = (indicators == 1).sum(axis=0)
    has_no_label = np.isnan(indicators).all(axis=0)
    is_wrong = (n_ones != 1) & ~has_no_label
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise table.error(
            f"{table.describe_row(row)} has a 1 in {n_ones[row]} of the columns "
            f"{format_list(names)}, and so not one class. Correct it, or list every class's column "
            "in data.label. If a row may have any number of labels, set data.task to multilabel."
        )
    texts = [*names, ""]
    text_of_row = np.where(has_no_label, len(names), (indicators == 1).argmax(axis=0))
    used, codes = np.unique(text_of_row, return_inverse=True)
    return Cells([texts[index] for index in used], codes)
