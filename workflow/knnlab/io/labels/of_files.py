"""Giving a folder's files the labels of a table that lists their names."""

from dataclasses import dataclass, replace

from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.folders import make_path_key
from knnlab.io.labels.columns import (
    MAX_KEY_COLUMNS,
    canonicalize,
    describe_leftovers,
    find_label_column,
    get_first_cell,
    refuse_conflict,
    take_rows,
    with_header_unless_key,
)
from knnlab.io.readers.request import Hints
from knnlab.io.spelling import is_id_header, is_number, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import format_list, shorten
from knnlab.text.translation import Message, compose

_MAX_DISTINCT_BY_CHANCE = 5  # So few labels may all differ, as names do.
_AMBIGUOUS = -1  # In place of the row of a name that several files have.


@dataclass(frozen=True)
class JoinedLabels:
    """For each of `rows`, its label and its cells in the labels file's `other_columns`."""

    rows: list[int]
    labels: Column | None
    other_columns: list[Column]
    notes: list[Message]


class _FileIndex:
    """Finds a folder's file by its path or any tail of that, with or without the ending."""

    def __init__(self, names: list[str]) -> None:
        self._row_of: dict[str, int] = {}
        for row, name in enumerate(names):
            parts = name.split("/")
            for start in range(len(parts)):
                tail = "/".join(parts[start:])
                for key in {canonicalize(tail), canonicalize(tail.rpartition(".")[0] or tail)}:
                    self._row_of[key] = _AMBIGUOUS if key in self._row_of else row
        self._row_of |= {canonicalize(name): row for row, name in enumerate(names)}

    def find(self, cell: str) -> int | None:
        """Return the row of the file that a cell names, which may start with further folders."""
        parts = canonicalize(cell).split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next((self._row_of[tail] for tail in tails if tail in self._row_of), None)

    def __contains__(self, cell: object) -> bool:
        return self.find(str(cell)) is not None


def _split_at_last_blank(label_table: Table) -> Table:
    """Split lines such as "cat/1.png 3", which a labels file's reader takes for one cell."""
    if len(label_table.columns) != 1:
        return label_table
    pairs = [cell.rpartition(" ") for cell in label_table.columns[0].cells.texts()]
    if not all(get_ending(name.strip()) in IMAGE_ENDINGS for name, _, _ in pairs):
        return label_table
    names, _, labels = zip(*pairs, strict=True)
    return replace(label_table, columns=[Column("", Cells.of(names)), Column("", Cells.of(labels))])


def _find_file_column(label_table: Table, index: _FileIndex, n_files: int) -> int | None:
    """Return the column that names the most files, if it names most of those that it could."""
    best = None
    # A rank is the number of files that a column names, and whether it has more than numbers.
    best_rank = (min(n_files, len(label_table) - 1) / 2, True)
    for position, column in enumerate(label_table.columns[:MAX_KEY_COLUMNS]):
        cells = list(filter(None, column.verbatim_cells.distinct))
        if not cells:
            continue
        # Numbers alone are labels. Under no header, they are the row numbers of R or pandas.
        has_names = not is_number(cells[-1])
        is_unnamed = not (column.header if label_table.has_header else get_first_cell(column))
        if not has_names and (len(label_table.columns) == 1 or is_unnamed):
            continue
        rank = (sum(cell in index for cell in cells), has_names)
        if 2 * len(cells) > len(label_table) - 1 and rank > best_rank:
            best, best_rank = position, rank
    return best


def names_files(label_table: Table, names: list[str]) -> bool:
    """Return whether a table has a column with the names of these files, and another column."""
    label_table = _split_at_last_blank(label_table.without_blank_columns())
    if len(label_table.columns) < 2:
        return False
    return _find_file_column(label_table, _FileIndex(names), len(names)) is not None


def join_on_file_names(
    names: list[str], label_table: Table, label: str | None, hints: Hints
) -> JoinedLabels | None:
    """Return the files that a labels file names, in its order, or None if it names no files."""
    label_table = _split_at_last_blank(label_table.without_blank_columns())
    index = _FileIndex(names)
    key = _find_file_column(label_table, index, len(names))
    if key is None:
        _refuse_unknown_files(label_table, names)
        return None
    label_table = with_header_unless_key(label_table, key, index)
    has_labels = len(label_table.columns) > 1
    label_position = find_label_column(label_table, label, key) if has_labels else None

    listed_row_of: dict[int, int] = {}
    unused = []
    for listed_row, cell in enumerate(label_table.columns[key].verbatim_cells.texts()):
        row = index.find(cell)
        if row == _AMBIGUOUS:
            problem = "could be any of several files. Give its folder and its ending too."
            raise label_table.cell_error(key, listed_row, problem)
        if row is None:
            unused.append(cell)
        else:
            first_row = listed_row_of.setdefault(row, listed_row)
            refuse_conflict(label_table, key, label_position, (first_row, listed_row))

    listed_rows: list[int | None] = list(listed_row_of.values())
    others = [
        replace(take_rows(column, listed_rows), role="identifier")
        for position, column in enumerate(label_table.columns)
        if position not in (key, label_position)
        and (is_id_header(column.header) or normalize_name(column.header) in hints.names)
    ]
    unlabelled = [name for row, name in enumerate(names) if row not in listed_row_of]
    labels = None
    notes = list(label_table.notes)
    if label_position is not None:
        labels = take_rows(label_table.columns[label_position], listed_rows)
        notes.append(compose("joined the labels on the files' names"))
    notes += describe_leftovers(unlabelled if has_labels else [], unused, are_files=True)
    return JoinedLabels(list(listed_row_of), labels, others, notes)


def _refuse_unknown_files(label_table: Table, names: list[str]) -> None:
    """Stop if a labels file names things that the folder lacks, so that its order says nothing.

    Names that are not those of images pass if they are sorted, as the files are.
    """
    first_column = label_table.columns[0]
    for column in label_table.columns[:MAX_KEY_COLUMNS]:
        cells = column.cells.texts()[1:]  # The first may be a header.
        if not cells:
            continue
        are_names = (
            len(label_table.columns) > 1 and len(set(cells)) == len(cells) > _MAX_DISTINCT_BY_CHANCE
        )
        is_unsorted = are_names and cells != sorted(cells, key=make_path_key)
        if get_ending(cells[-1]) in IMAGE_ENDINGS or (is_unsorted and column is first_column):
            raise label_table.error(
                f"most of the files that it names, such as {shorten(cells[-1])}, are not in the "
                f"folder, which has {format_list(names, 3)}. Check the path and the names, or "
                "give the labels alone, in the order of the files."
            )
