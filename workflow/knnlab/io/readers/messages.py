"""Text files with a message on each line, in which separators and quotes are plain characters."""

import re
from collections import Counter

from knnlab.io import spelling
from knnlab.io.readers import text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table, fold
from knnlab.io.words import is_prose, words

Cut = tuple[str, bool]  # A separator, and whether the label stands before it.
_LONGEST_LABEL, _LEAST_LINES = 60, 6
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')


def _unquoted(cell: str) -> str:
    whole = _QUOTED.fullmatch(cell := cell.strip())
    return whole[1].replace('""', '"') if whole else cell


def _parted(line: str, cut: Cut) -> tuple[str, str] | None:
    """The label and the message."""
    separator, label_first = cut
    before, found, after = line.partition(separator) if label_first else line.rpartition(separator)
    return ((before, after) if label_first else (after, before)) if found else None


def _is_ragged(lines: list[str], separator: str) -> bool:
    """Whether the lines cannot be a table's rows, but for a few faulty ones."""
    bare = (_QUOTED.sub("_", line) for line in lines)
    widths = Counter(len(line.split(separator.strip(" ") or None)) - 1 for line in bare)
    usual, times = widths.most_common(1)[0]
    return (usual == 1 and separator == "\t") or times < (1 if usual == 1 else 0.7) * len(lines)


def _fits(lines: list[str], cut: Cut, request: Request) -> bool:
    pairs = [pair for line in lines if (pair := _parted(line, cut))]
    if len(pairs) < len(lines) or not _is_ragged(lines, cut[0]):
        return False
    labels, texts = [_unquoted(label) for label, _ in pairs[1:]], [text for _, text in pairs[1:]]
    if request.hints.is_text and 2 * sum(label in request.hints.values for label in labels) > len(
        labels
    ):
        return True
    is_few = len(lines) >= _LEAST_LINES and 2 * len(set(labels)) <= len(labels)
    has_blanks = 2 * sum(" " in text.strip() or not text.isascii() for text in texts) > len(texts)
    cells = [cell for text in texts for cell in text.replace(cut[0], " ").split()[:50]]
    return (
        is_few
        and has_blanks
        and max(map(len, labels)) <= _LONGEST_LABEL
        and 2 * sum(map(spelling.is_number, cells)) < len(cells)
        and is_prose(texts)
    )


def _cut_of(lines: list[str], request: Request) -> Cut | None:
    tabbed = 2 * sum("\t" in line for line in lines) > len(lines)
    marks = [request.separator] if request.separator else ["\t"] if tabbed else [",", ";", "|", " "]
    for separator in marks:
        # Blanks stand inside any table's cells, so a table of other separators comes first.
        if separator == " " and any(
            m in lines[-1] and not _is_ragged(lines, m) for m in marks[:-1]
        ):
            break
        for cut in ((separator, True), (separator, False)):
            if _fits(lines, cut, request):
                return cut
    return None


def _is_heading(text: str, request: Request) -> bool:
    return fold(_unquoted(text)) in request.hints.names


def _lines(request: Request) -> list[tuple[int, str]]:
    lines = (
        line
        for block in text_file.blocks(request, text_file.BLOCK)
        for line in block[:-1].split("\n")
    )
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _table(
    request: Request,
    numbers: list[int],
    columns: list[list[str]],
    has_header: bool,
    separator: str | None,
) -> Table:
    has_header = has_header if request.header is None else request.header
    return Table(
        str(request.path),
        [Column(own[0] * has_header, Cells.of(own[has_header:])) for own in columns],
        has_header,
        line_of=numbers[has_header:].__getitem__,
        separator=separator,
    )


def _labelled(request: Request, cut: Cut) -> Table:
    lines, labels, texts = _lines(request), [], []
    for number, line in lines:
        if not (pair := _parted(line, cut)):
            raise request.error(
                f"line {number} has no label beside its text, as the others have. Give it one, or "
                "put quotes around a text of several lines and save the file as CSV."
            )
        labels.append(_unquoted(pair[0]))
        texts.append(_unquoted(pair[1]))
    is_new = labels.count(labels[0]) == 1 and labels[0] not in request.hints.values
    has_header = is_new and (len(words(texts[0])) <= 3 or _is_heading(texts[0], request))
    columns = [labels, texts] if cut[1] else [texts, labels]
    return _table(request, [number for number, _ in lines], columns, has_header, cut[0])


def _are_bare(lines: list[str], request: Request) -> bool:
    """Whether new rows for a model of text are messages alone, and not a table of them."""
    if not request.hints.is_text or request.hints.needs_labels or request.separator:
        return False
    first = re.split(r"[,;\t|]", lines[0])
    ends = (re.split(r"[,;\t|]", line) for line in lines)
    labelled = sum(
        bool({_unquoted(own[0]), _unquoted(own[-1])} & request.hints.values)
        for own in ends
        if own[1:]
    )
    is_table = any(_is_heading(cell, request) for cell in first) or 2 * labelled > len(lines)
    return (
        not is_table
        and not all("\t" in line for line in lines)
        and not (
            lines[0].startswith('"')
            and lines[0].count('"') % 2
            and lines[1:]
            and lines[1].endswith('"')
        )
    )


def read(request: Request, sample: list[str]) -> Table | None:
    """None if the first lines are not of this kind."""
    if (
        request.transpose
        or request.hints.labels_only
        or not (lines := list(filter(str.strip, sample)))
    ):
        return None
    if cut := _cut_of(lines[:500], request):
        return _labelled(request, cut)
    if not _are_bare(lines, request):
        return None
    numbers, texts = zip(*_lines(request), strict=True)
    return _table(request, list(numbers), [list(map(_unquoted, texts))], False, None)
