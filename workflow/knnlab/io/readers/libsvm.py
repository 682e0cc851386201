"""LIBSVM's format: a label, and then `index:value` for each feature that is not 0."""

import io
import re

import numpy as np

from knnlab.arrays.types import Matrix
from knnlab.io.indices import name_index, parse_indices, select_columns
from knnlab.io.readers import matrices, text_file
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Column, Table
from knnlab.limits import FEWEST_SPARSE_CELLS, check_limit

_LINE = re.compile(r"\s*+[-+.\deE]++(\s++qid:\d++)?(\s++\d++:[-+.\w]++)*+\s*+(#.*)?")


def starts(lines: list[str]) -> bool:
    """Whether these are the first lines of such a file. Times of day do not rise along a line."""
    lines = [line for line in lines[:20] if line.strip() and not line.startswith("#")]
    if not (lines and all(map(_LINE.fullmatch, lines))):
        return False
    indices = [list(map(int, re.findall(r"\s(\d+):", line[:2000]))) for line in lines]
    return any(indices) and all(own == sorted(set(own)) for own in indices)


def read(request: Request) -> Table:
    """Read the file, and name its features by their indices, whether those start at 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    with request.library("a LIBSVM file"):
        text = "".join(text_file.blocks(request, text_file.BLOCK))
        rows, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    hints = request.hints
    named = parse_indices(hints.names)
    start = min([*named, int(rows.indices.min(initial=1))])
    stop = max(max(named, default=0) + 1, rows.shape[1], start + hints.n_features)
    index_range = range(start, stop)
    check_limit("sparse features", len(index_range), str(request.path))
    if _skips_unused(rows, index_range, hints):
        columns = select_columns(rows, named + parse_indices(hints.required_features))
    else:
        rows.resize(rows.shape[0], stop)
        pairs = zip(matrices.matrix_columns(rows[:, start:]), index_range, strict=True)
        columns = [column.named(name_index(index)) for column, index in pairs]
    return Table(
        str(request.path),
        columns,
        has_header=True,
        labels=Column("label", labels),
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
