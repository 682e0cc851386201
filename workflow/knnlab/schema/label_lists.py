"""Cells that list several labels: with a separator between them, or as a list in brackets."""

import ast
import re

from knnlab.io.table import Cells, Column
from knnlab.schema.classes import is_unlabelled

_LONGEST_LIST = 100_000  # In characters.
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_STRINGS = re.compile(rf"\[(?:(?:{_QUOTED})\s*+)++\]")
_ENCLOSURES = ("[]", "()", "{}", "''", '""')


def _parse_bracketed(cell: str) -> list[str] | None:
    """Return the items of a cell such as ['a', 'b'] or [1, 3], or None for any other cell.

    pandas writes a list so to CSV, and the readers of JSON and Parquet give lists that form too.
    """
    if not (cell.startswith("[") and cell.endswith("]")) or len(cell) > _LONGEST_LIST:
        return None
    if _NUMPY_STRINGS.fullmatch(cell):  # NumPy writes ['a' 'b'], which Python reads as ['ab'].
        cell = f"[{', '.join(re.findall(_QUOTED, cell))}]"
    try:
        items = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    if not isinstance(items, list) or not all(type(item) in (str, int) for item in items):
        return None
    return list(map(str, items))


def _unwrap(text: str) -> str:
    """Return the text without a pair of brackets or quotes that encloses all of it."""
    text = text.strip()
    for opening, closing in map(tuple, _ENCLOSURES):
        inside = text[1:-1]
        if text == opening + inside + closing and closing not in inside:
            return inside
    return text


def split_labels(cell: str, separator: str | None) -> list[str]:
    """Return the labels that a cell lists, without the marks around [a, b] or ('a', 'b')."""
    labels = _parse_bracketed(cell)
    if labels is None:
        labels = list(map(_unwrap, _unwrap(cell).split(separator))) if separator else [cell]
    return list(filter(None, map(str.strip, labels)))


def lists_labels(column: Column) -> bool:
    """Return whether the file itself shows that a column's rows do not each have one label."""
    if column.separator:
        return any(len(split_labels(cell, column.separator)) != 1 for cell in column.cells.distinct)
    lists = _parse_bracketed_column(column)
    is_one_hot = holds_indicator_lists(column) and all(items.count("1") == 1 for items in lists)
    return not is_one_hot and any(len(items) != 1 for items in lists)


def holds_indicator_lists(column: Column) -> bool:
    """Return whether the cells are lists such as [1, 0, 1], with a 0 or a 1 for each label."""
    lists = _parse_bracketed_column(column)
    lengths = {len(items) for items in lists}
    return len(lengths) == 1 and min(lengths) > 1 and set().union(*lists) == {"0", "1"}


def _parse_bracketed_column(column: Column) -> list[list[str]]:
    """Return the distinct lists of a column, or none unless every labelled cell is a list."""
    if not isinstance(column.content, Cells):
        return []
    lists = []
    for cell in column.cells.distinct:
        items = _parse_bracketed(cell)
        if items is not None:
            lists.append(items)
        elif not is_unlabelled(cell):
            return []
    return lists
