"""Telling free text from names, codes and categories."""

import re

from knnlab.features import terms
from knnlab.io import spelling
from knnlab.io.table import Cells, Column, Table

EXCERPT = "text"  # The column of the predictions that holds a document's start.
_LEAST_TERMS, _SAMPLE, _EXCERPT_LENGTH = 3, 200, 120
_LETTER = re.compile(r"[^\W\d_]")


def is_prose(texts: list[str]) -> bool:
    """Whether these cells, none empty, are mostly distinct and average three terms."""
    some = texts[:: max(1, len(texts) // _SAMPLE)]
    worded = sum(bool(_LETTER.search(text)) and not spelling.is_date(text) for text in some)
    if 2 * worded <= len(some) or 2 * len(set(texts)) <= len(texts):
        return False
    return sum(len(terms.words(text[:2000])) for text in some) >= _LEAST_TERMS * len(some)


def holds_prose(column: Column) -> bool:
    if column.is_sparse or not isinstance(cells := column.content, Cells):
        return False
    if (
        column.declared in ("category", "date")
        or column.role
        or spelling.is_id_header(column.header)
    ):
        return False
    filled = int(cells.where(bool).sum())
    return 2 * len(cells.distinct) > filled and is_prose(list(filter(None, cells.texts())))


def documents(table: Table, positions: list[int]) -> list[str]:
    """Each row's text in those columns, joined."""
    columns = (table.columns[position].spelt.texts() for position in positions)
    return ["\n".join(cells) for cells in zip(*columns, strict=True)]


def excerpt(text: str) -> str:
    start = " ".join(text[: 4 * _EXCERPT_LENGTH].split())
    return start if len(start) <= _EXCERPT_LENGTH else start[: _EXCERPT_LENGTH - 1] + "…"
