"""Columns of free text, and the documents that they make."""

from knnlab.io.spelling import is_id_header
from knnlab.io.table import Cells, Column, Table
from knnlab.io.words import is_prose

EXCERPT = "text"  # The column of the predictions that holds a document's start.
_EXCERPT_LENGTH = 120


def holds_prose(column: Column) -> bool:
    """Return whether a column holds free text, and not names, codes or categories."""
    if column.is_sparse or column.role or column.declared in ("category", "date"):
        return False
    cells = column.content
    if not isinstance(cells, Cells) or is_id_header(column.header):
        return False
    n_filled = int(cells.where(bool).sum())
    return 2 * len(cells.distinct) > n_filled and is_prose(list(filter(None, cells.texts())))


def join_documents(table: Table, positions: list[int]) -> list[str]:
    """Return each row's text in those columns, joined by line breaks."""
    columns = (table.columns[position].verbatim_cells.texts() for position in positions)
    return ["\n".join(cells) for cells in zip(*columns, strict=True)]


def make_excerpt(document: str) -> str:
    """Return the start of a document, on one line."""
    start = " ".join(document[: 4 * _EXCERPT_LENGTH].split())
    return start if len(start) <= _EXCERPT_LENGTH else start[: _EXCERPT_LENGTH - 1] + "…"
