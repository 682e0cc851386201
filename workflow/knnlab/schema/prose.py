"""Columns of free text, and the documents that they make."""

from knnlab.io.prose import is_prose, is_repeated_prose
from knnlab.io.spelling import is_id_header
from knnlab.io.table import Cells, Column, Table

EXCERPT = "text"  # The column of the predictions that holds a document's start.
_EXCERPT_LENGTH = 120


def _list_filled_texts(column: Column) -> list[str]:
    """Return the filled cells of a column that could hold free text, and of any other none."""
    if column.is_sparse or column.role or column.declared in ("category", "date"):
        return []
    cells = column.content
    if not isinstance(cells, Cells) or is_id_header(column.header):
        return []
    # This spares a long column of labels or codes from being listed.
    is_one_word = all(cell.isascii() and cell.isalnum() for cell in filter(None, cells.distinct))
    return [] if is_one_word else list(filter(None, cells.texts()))


def find_free_text(table: Table, n_labels: int) -> set[int]:
    """Return the columns of free text, in a table of which `n_labels` columns are labels.

    Texts that repeat count only where no other free text is, as they could be long class names.
    """
    texts = {i: _list_filled_texts(column) for i, column in enumerate(table.columns)}
    texts = {position: cells for position, cells in texts.items() if cells}
    marked = {i for i, column in enumerate(table.columns) if column.role == "text"}
    distinct = marked | {position for position, cells in texts.items() if is_prose(cells)}
    if distinct:
        return distinct
    n_columns = sum(not is_id_header(column.header) for column in table.columns)
    is_only_feature = n_columns == n_labels + 1
    repeated = [i for i, cells in texts.items() if is_repeated_prose(cells, is_only_feature)]
    # Of two such columns that are all the table has, the one with fewer values is the label.
    repeated.sort(key=lambda position: -len(table.columns[position].cells.distinct))
    return set(repeated[:1] if is_only_feature else repeated)


def join_documents(table: Table, positions: list[int]) -> list[str]:
    """Return each row's text in those columns, joined by line breaks."""
    columns = (table.columns[position].verbatim_cells.texts() for position in positions)
    return ["\n".join(cells) for cells in zip(*columns, strict=True)]


def make_excerpt(document: str) -> str:
    """Return the start of a document, on one line."""
    start = " ".join(document[: 4 * _EXCERPT_LENGTH].split())
    return start if len(start) <= _EXCERPT_LENGTH else start[: _EXCERPT_LENGTH - 1] + "…"
