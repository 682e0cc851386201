"""The reader of fastText's format: a document on each line, with a word such as __label__spam."""

import re

from knnlab.io.readers import text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table

_LABEL = re.compile(r"(?<![^\s,;|])__label__([^\s,;|]+)")
_AROUND_A_LABEL = " \t,;|"


def is_fasttext(lines: list[str]) -> bool:
    """Return whether the first of these filled lines, and most others, have such a label."""
    has_label = [_LABEL.search(line) is not None for line in lines]
    return has_label[0] and 2 * sum(has_label) > len(lines)


def read(request: Request) -> Table:
    """Read the file. The labels lose their prefix, and a line without one is unlabelled."""
    numbered = text_file.read_filled_lines(request)
    labels = []
    documents = []
    for line in numbered.values():
        labels.append(" ".join(dict.fromkeys(_LABEL.findall(line))) or "?")
        documents.append(_LABEL.sub("", line).strip(_AROUND_A_LABEL))
    columns = [
        Column("", Cells.of(labels), role="label", separator=" "),
        Column("", Cells.of(documents), role="text"),
    ]
    first_line = next(iter(numbered.values()))
    if not _LABEL.match(first_line.lstrip()):
        columns.reverse()
    return Table(str(request.path), columns, has_header=False, find_line=list(numbered).__getitem__)
