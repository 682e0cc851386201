"""The reader of LIBSVM's format: a label, and then `index:value` for each feature that is not 0."""

import io
import re

import numpy as np

from knnlab.arrays.types import Matrix
from knnlab.io.indices import name_index, parse_indices, select_columns
from knnlab.io.readers import matrices, text_file
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Column, Table
from knnlab.limits import FEWEST_SPARSE_CELLS, check_limit

_SAMPLED_LINES = 20
_SAMPLED_CHARACTERS = 2000  # Of each line.
_INDEX = re.compile(r"\s(\d+):")
_LINE = re.compile(r"\s*+[-+.\deE]++(\s++qid:\d++)?(\s++\d++:[-+.\w]++)*+\s*+(#.*)?")


def is_libsvm(lines: list[str]) -> bool:
    """Return whether these are the first lines of a LIBSVM file."""
    lines = [line for line in lines[:_SAMPLED_LINES] if line.strip() and not line.startswith("#")]
    if not (lines and all(map(_LINE.fullmatch, lines))):
        return False
    rows = [list(map(int, _INDEX.findall(line[:_SAMPLED_CHARACTERS]))) for line in lines]
    # Times of day look alike, but do not rise along a line.
    return any(rows) and all(indices == sorted(set(indices)) for indices in rows)


def read(request: Request) -> Table:
    """Read the file, and name its features by their indices, whether those start at 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    with request.reading_as("a LIBSVM file"):
        text = text_file.read_text(request)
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
        pairs = zip(matrices.split_matrix(rows[:, start:]), index_range, strict=True)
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
