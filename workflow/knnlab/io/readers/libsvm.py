"""The reader of LIBSVM's format: a label, and then `index:value` for each feature that is not 0.

A row may have several labels, such as 1,3, or a blank in place of any.
"""

import io
import re
from typing import Any

import numpy as np

from knnlab.arrays.types import Matrix, Numbers
from knnlab.io.indices import name_index, parse_indices, select_columns
from knnlab.io.readers import matrices, text_file
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Cells, Column, Table, format_stored_number
from knnlab.limits import FEWEST_SPARSE_CELLS, check_limit

_QUERY_COLUMN = "qid"
_SAMPLED_LINES = 20
_SAMPLED_CHARACTERS = 2000  # Of each line.
_INDEX = re.compile(r"\s(\d+):")
_PAIR = re.compile(r"\d+:\S+")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4]):[0-5]\d")
_LINE = re.compile(r"\s*+[-+.,\deE]++(\s++qid:\d++)?(\s++\d++:[-+.\w]++)*+\s*+")
_SEVERAL_LABELS = re.compile(r"^ *\d+,\d[\d,]*\s", re.MULTILINE)
_NO_LABEL = re.compile(r"^ +\d+:", re.MULTILINE)


def _strip_comment(line: str) -> str:
    return line.partition("#")[0]


def is_libsvm(lines: list[str]) -> bool:
    """Return whether these are the first lines of a LIBSVM file."""
    lines = list(filter(str.strip, map(_strip_comment, lines)))[:_SAMPLED_LINES]
    lines = [line for line in lines if not _NO_LABEL.match(line)]
    if not (lines and all(map(_LINE.fullmatch, lines))):
        return False
    starts = [line[:_SAMPLED_CHARACTERS] for line in lines]
    rows = [list(map(int, _INDEX.findall(start))) for start in starts]
    if all(indices == sorted(set(indices)) for indices in rows):
        return any(rows)
    # Times of day look alike, but do not rise along a line.
    pairs = [pair for start in starts for pair in _PAIR.findall(start)]
    return not all(map(_TIME_OF_DAY.fullmatch, pairs))


def _sort_indices(line: str) -> str:
    """Return a line with its pairs in the order of their indices, as scikit-learn needs them."""

    def get_index(token: str) -> int:
        return int(token.partition(":")[0]) if _PAIR.fullmatch(token) else -1

    return " ".join(sorted(_strip_comment(line).split(), key=get_index))


def _parse(request: Request) -> tuple[Matrix, Column, Numbers]:
    """Return the sparse rows, their labels, and their query identifiers if they have any."""
    from sklearn.datasets import load_svmlight_file

    text = text_file.read_text(request)
    has_label_lists = bool(("," in text and _SEVERAL_LABELS.search(text)) or _NO_LABEL.search(text))

    def load(text: str) -> Any:
        content = io.BytesIO(text.encode())
        return load_svmlight_file(
            content, multilabel=has_label_lists, zero_based=True, query_id=True
        )

    with request.reading_as("a LIBSVM file"):
        try:
            rows, labels, queries = load(text)
        except ValueError:
            rows, labels, queries = load("\n".join(map(_sort_indices, text.split("\n"))))
    if len(queries) not in (0, len(labels)):
        raise request.error("only some of its lines have a qid. Give one to all, or to none.")
    if not has_label_lists:
        return rows, Column("label", labels), queries
    cells = Cells.of(",".join(map(format_stored_number, of_row)) for of_row in labels)
    return rows, Column("label", cells, separator=","), queries


def _refuse_other_numbering(rows: Matrix, named: list[int], request: Request) -> None:
    """Stop if only one of a later file and the training file counts its indices from 0."""
    if not (request.hints.n_features and named and rows.nnz) or request.hints.uses_old_rules:
        return
    first = int(rows.indices.min())
    is_one_lower = first == 0 and min(named) > 0
    is_one_higher = first == 1 and min(named) == 0 and rows.indices.max() == max(named) + 1
    if is_one_lower or is_one_higher:
        raise request.error(
            f"its indices count from {first}, but those of the training file from {1 - first}, so "
            "every feature would be shifted. Save both files with the same numbering "
            "(zero_based in scikit-learn's dump_svmlight_file)."
        )


def read(request: Request) -> Table:
    """Read the file, and name its features by their indices, whether those start at 0 or 1."""
    rows, labels, queries = _parse(request)
    hints = request.hints
    named = parse_indices(hints.names)
    _refuse_other_numbering(rows, named, request)
    start = min([*named, int(rows.indices.min(initial=1))])
    stop = max(max(named, default=0) + 1, rows.shape[1], start + hints.n_features)
    index_range = range(start, stop)
    check_limit("sparse features", len(index_range), str(request.path))
    if _skips_unused(rows, index_range, hints):
        columns = select_columns(rows, named + parse_indices(hints.required_features))
    else:
        rows.resize(rows.shape[0], stop)
        pairs = zip(matrices.split_matrix(rows[:, start:]), index_range, strict=True)
        columns = [column.named(name_index(index)) for column, index in pairs]
    # The rows of one query belong together, as those that share any identifier do.
    is_wanted = _QUERY_COLUMN in hints.names or not (hints.n_features or hints.uses_old_rules)
    if len(queries) and is_wanted:
        columns.append(Column(_QUERY_COLUMN, queries, role="identifier"))
    return Table(
        str(request.path),
        columns,
        has_header=True,
        labels=labels,
        is_matrix=True,
        index_range=index_range,
    )


def _skips_unused(rows: Matrix, index_range: range, hints: Hints) -> bool:
    """Return whether the indices that no row uses go without a column.

    Columns that are found by their positions must all be there.
    """
    is_later_file = hints.n_features > 0
    if is_later_file:
        return bool(parse_indices(hints.names))
    if hints.has_positions or rows.shape[0] * len(index_range) < FEWEST_SPARSE_CELLS:
        return False
    return 2 * len(np.unique(rows.indices)) < len(index_range)
