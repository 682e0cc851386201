"""LIBSVM's format: a label, and then `index:value` for each feature that is not 0."""

import io
import re
from dataclasses import replace

from knnlab.common.limits import enforce
from knnlab.data.readers import matrices, text_file
from knnlab.data.readers.request import Request
from knnlab.data.table import Column, Table

_LINE = re.compile(r"\s*+[-+.\deE]++(\s++qid:\d++)?(\s++\d++:[-+.\w]++)*+\s*+(#.*)?")
_NAME = re.compile(r"feature_(\d{1,9})")


def starts(lines: list[str]) -> bool:
    """Whether these are the first lines of such a file. Times of day do not rise along a line."""
    lines = [line for line in lines[:20] if line.strip() and not line.startswith("#")]
    if not (lines and all(map(_LINE.fullmatch, lines))):
        return False
    indices = [list(map(int, re.findall(r"\s(\d+):", line[:2000]))) for line in lines]
    return any(indices) and all(own == sorted(set(own)) for own in indices)


def read(request: Request) -> Table:
    """Features are named by their indices, so two files agree whether those start at 0 or 1."""
    from sklearn.datasets import load_svmlight_file

    with request.library("a LIBSVM file"):
        text = "".join(text_file.blocks(request, text_file.BLOCK))
        rows, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    known = [int(match[1]) for name in request.hints.names if (match := _NAME.fullmatch(name))]
    first = min([*known, int(rows.indices.min(initial=1)), 1])
    width = max([*(own + 1 for own in known), rows.shape[1], request.hints.features + first])
    enforce("sparse features", width - first, str(request.path))
    rows.resize(rows.shape[0], width)
    table = matrices.matrix_table(str(request.path), rows[:, first:], Column("label", labels))
    columns = [own.named(f"feature_{index}") for index, own in enumerate(table.columns, first)]
    return replace(table, columns=columns, has_header=True)
