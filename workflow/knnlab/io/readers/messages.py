"""Text files with a message on each line, in which separators and quotes are plain characters."""

import re
from collections import Counter
from dataclasses import dataclass

from knnlab.io.readers import text_file
from knnlab.io.readers.request import Hints, Request
from knnlab.io.spelling import is_number, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.io.words import is_prose, split_words

_MAX_LABEL_LENGTH = 60
_MAX_WORDS_IN_HEADER = 3
_MIN_LINES = 6
_SAMPLED_LINES = 500
_SAMPLED_WORDS = 50  # Of each line.
_MIN_REGULAR_SHARE = 0.7  # Of the lines of a table that have its width.
_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')
_ANY_SEPARATOR = re.compile(r"[,;\t|]")


@dataclass(frozen=True)
class _LineFormat:
    """The separator between a label and its message, and which of them stands first."""

    separator: str
    label_first: bool

    def split(self, line: str) -> tuple[str, str]:
        """Return the label and the message of a line that has the separator."""
        if self.label_first:
            label, _, message = line.partition(self.separator)
        else:
            message, _, label = line.rpartition(self.separator)
        return label, message


def read(request: Request, sample: list[str]) -> Table | None:
    """Read a file of messages, or return None if its first lines, the `sample`, are not such."""
    lines = list(filter(str.strip, sample))
    if request.transpose or request.hints.labels_only or not lines:
        return None
    line_format = _detect_format(lines[:_SAMPLED_LINES], request)
    if line_format:
        return _read_labelled(request, line_format)
    if not _are_bare_messages(lines, request):
        return None
    numbered = _read_filled_lines(request)
    messages = list(map(_unquote, numbered.values()))
    return _make_table(request, list(numbered), [messages], has_header=False, separator=None)


def _unquote(cell: str) -> str:
    cell = cell.strip()
    match = _QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def _is_ragged(lines: list[str], separator: str) -> bool:
    """Return whether the lines cannot be a table's rows, but for a few faulty ones."""
    unquoted = (_QUOTED.sub("_", line) for line in lines)
    widths = Counter(len(line.split(None if separator == " " else separator)) for line in unquoted)
    width, n_regular = widths.most_common(1)[0]
    if width == 2:
        return separator == "\t" or n_regular < len(lines)
    return n_regular < _MIN_REGULAR_SHARE * len(lines)


def _fits(lines: list[str], line_format: _LineFormat, hints: Hints) -> bool:
    """Return whether the lines are labels and messages in that format."""
    separator = line_format.separator
    if not all(separator in line for line in lines) or not _is_ragged(lines, separator):
        return False
    pairs = [line_format.split(line) for line in lines[1:]]  # The first may be a header.
    labels = [_unquote(label) for label, _ in pairs]
    messages = [message for _, message in pairs]
    if hints.is_text and 2 * sum(label in hints.values for label in labels) > len(labels):
        return True
    if len(lines) < _MIN_LINES or 2 * len(set(labels)) > len(labels):
        return False
    n_sentences = sum(" " in message.strip() or not message.isascii() for message in messages)
    tokens = [
        token
        for message in messages
        for token in message.replace(separator, " ").split()[:_SAMPLED_WORDS]
    ]
    return (
        2 * n_sentences > len(messages)
        and max(map(len, labels)) <= _MAX_LABEL_LENGTH
        and 2 * sum(map(is_number, tokens)) < len(tokens)
        and is_prose(messages)
    )


def _detect_format(lines: list[str], request: Request) -> _LineFormat | None:
    if request.separator:
        separators = [request.separator]
    elif 2 * sum("\t" in line for line in lines) > len(lines):
        separators = ["\t"]
    else:
        separators = [",", ";", "|", " "]
    for separator in separators:
        # Blanks stand inside any table's cells, so a table of other separators comes first.
        if separator == " " and any(
            other in lines[-1] and not _is_ragged(lines, other) for other in separators[:-1]
        ):
            break
        for label_first in (True, False):
            line_format = _LineFormat(separator, label_first)
            if _fits(lines, line_format, request.hints):
                return line_format
    return None


def _is_known_name(cell: str, hints: Hints) -> bool:
    return normalize_name(_unquote(cell)) in hints.names


def _read_filled_lines(request: Request) -> dict[int, str]:
    """Return the lines that are not blank, by their numbers."""
    lines = enumerate(text_file.read_lines(request), 1)
    return {number: line for number, line in lines if line.strip()}


def _make_table(
    request: Request,
    line_numbers: list[int],
    columns: list[list[str]],
    has_header: bool,
    separator: str | None,
) -> Table:
    if request.header is not None:
        has_header = request.header
    start = 1 if has_header else 0
    return Table(
        str(request.path),
        [Column(cells[0] if has_header else "", Cells.of(cells[start:])) for cells in columns],
        has_header,
        find_line=line_numbers[start:].__getitem__,
        separator=separator,
    )


def _read_labelled(request: Request, line_format: _LineFormat) -> Table:
    numbered = _read_filled_lines(request)
    labels = []
    messages = []
    for number, line in numbered.items():
        if line_format.separator not in line:
            raise request.error(
                f"line {number} has no label beside its text, as the others have. Give it one, or "
                "put quotes around a text of several lines and save the file as CSV."
            )
        label, message = line_format.split(line)
        labels.append(_unquote(label))
        messages.append(_unquote(message))
    is_no_class = labels.count(labels[0]) == 1 and labels[0] not in request.hints.values
    is_short = len(split_words(messages[0])) <= _MAX_WORDS_IN_HEADER
    has_header = is_no_class and (is_short or _is_known_name(messages[0], request.hints))
    columns = [labels, messages] if line_format.label_first else [messages, labels]
    return _make_table(request, list(numbered), columns, has_header, line_format.separator)


def _are_bare_messages(lines: list[str], request: Request) -> bool:
    """Return whether new rows for a model of text are messages alone, and not a table of them."""
    hints = request.hints
    if not hints.is_text or hints.needs_labels or request.separator:
        return False
    rows = [_ANY_SEPARATOR.split(line) for line in lines]
    has_header = any(_is_known_name(cell, hints) for cell in rows[0])
    n_labelled = sum(
        _unquote(cells[0]) in hints.values or _unquote(cells[-1]) in hints.values
        for cells in rows
        if len(cells) > 1
    )
    if has_header or 2 * n_labelled > len(lines) or all("\t" in line for line in lines):
        return False
    opens_quote = lines[0].startswith('"') and lines[0].count('"') % 2 == 1
    is_quoted_over_lines = opens_quote and len(lines) > 1 and lines[1].endswith('"')
    return not is_quoted_over_lines
