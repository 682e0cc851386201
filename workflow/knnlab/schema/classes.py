"""Each row's class, from the column or columns that hold the label."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.io import spelling
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Cells, Table
from knnlab.schema.vocabulary import identity
from knnlab.text.phrases import format_list

_TRUTHS = {identity("0"): 0.0, identity("1"): 1.0, "false": 0.0, "true": 1.0}


def is_unlabelled(cell: str) -> bool:
    """By its spelling alone. Na is sodium."""
    return cell.casefold() in spelling.MISSING and cell != "Na"


def kept_as_classes(cells: Cells, as_written: bool = False) -> set[str]:
    """The cells that look missing but are classes. With `as_written`, all but empty ones and ?."""
    others = [cell for cell in cells.distinct if not is_unlabelled(cell)]
    if as_written and not all(map(spelling.is_number, others)):
        return {cell for cell in cells.distinct if is_unlabelled(cell)} - {"", "?"}
    return {"NA"} if spelling.are_codes(others) else set()


def indicator(table: Table, position: int) -> Floats | None:
    """The column as 0, 1 and NaN, or None if it holds anything else."""
    column = table.columns[position]
    if not isinstance(column.content, Cells):
        values = column.content
        binary = all(((v == 0) | (v == 1) | np.isnan(v)).all() for v in (values[:64], values))
        return values.astype(np.float64) if binary else None
    known = []
    for cell in column.content.distinct:
        if (value := np.nan if is_unlabelled(cell) else _TRUTHS.get(identity(cell))) is None:
            return None
        known.append(value)
    return np.array(known)[column.content.codes]


def from_one_hot(table: Table, positions: list[int], names: list[str]) -> Cells:
    """Each row's class is the name of the column in which it has a 1."""
    columns = [indicator(table, position) for position in positions]
    for position, values in zip(positions, columns, strict=True):
        if values is None:
            numbers = NumberReader(table, []).read(position)
            odd = numbers.odd | ~(np.isin(numbers.values, (0, 1)) | np.isnan(numbers.values))
            raise table.cell_error(
                position, int(odd.argmax()), "is not 0 or 1, as a list in data.label needs."
            )
    marks = np.array(columns)
    ones, unlabelled = (marks == 1).sum(axis=0), np.isnan(marks).all(axis=0)
    if (wrong := (ones != 1) & ~unlabelled).any():
        row = int(wrong.argmax())
        raise table.error(
            f"{table.place(row)} has a 1 in {ones[row]} of the columns {format_list(names)}, and so "
            "not one class. Correct it, or list every class's column in data.label."
        )
    used, codes = np.unique(
        np.where(unlabelled, len(names), (marks == 1).argmax(axis=0)), return_inverse=True
    )
    return Cells([[*names, ""][place] for place in used], codes)
