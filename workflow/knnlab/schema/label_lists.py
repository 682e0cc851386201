"""Cells that list several labels: with a separator between them, or as a list in brackets."""

import ast

from knnlab.io.table import Cells, Column
from knnlab.schema.classes import is_unlabelled

_LONGEST_LIST = 100_000  # In characters.


def _parse_bracketed(cell: str) -> list[str] | None:
    """Return the items of a cell such as ['a', 'b'] or [1, 3], or None for any other cell.

    pandas writes a list so to CSV, and the readers of JSON and Parquet give lists that form too.
    """
    if not (cell.startswith("[") and cell.endswith("]")) or len(cell) > _LONGEST_LIST:
        return None
    try:
        items = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    if not isinstance(items, list) or not all(type(item) in (str, int) for item in items):
        return None
    return list(map(str, items))


def split_labels(cell: str, separator: str | None) -> list[str]:
    """Return the labels that a cell lists."""
    labels = _parse_bracketed(cell)
    if labels is None:
        labels = cell.split(separator) if separator else [cell]
    return list(filter(None, map(str.strip, labels)))


def lists_labels(column: Column) -> bool:
    """Return whether the file itself shows that a column's rows do not each have one label."""
    if column.separator:
        return any(len(split_labels(cell, column.separator)) != 1 for cell in column.cells.distinct)
    if not isinstance(column.content, Cells):
        return False
    lengths = set()
    for cell in column.cells.distinct:
        labels = _parse_bracketed(cell)
        if labels is not None:
            lengths.add(len(labels))
        elif not is_unlabelled(cell):
            return False
    return bool(lengths - {1})
