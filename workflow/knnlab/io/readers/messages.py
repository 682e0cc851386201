"""Text files with a label and a message on each line.

Any further separators, and any quotes, are plain characters of the message.
"""

import re
from collections import Counter
from dataclasses import dataclass

from knnlab.io.prose import FirstLine, is_prose, is_repeated_prose, judge_first_line
from knnlab.io.readers import text_file
from knnlab.io.readers.request import Hints, Request
from knnlab.io.spelling import is_number, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import compose_list
from knnlab.text.translation import compose

SEPARATORS = ("\t", ",", ";", "|")
QUOTED = re.compile(r'"((?:[^"]++|"")*+)"')

_MAX_LABEL_LENGTH = 60
_MIN_LINES = 6
_SAMPLED_WORDS = 50  # Of each line.
_MIN_REGULAR_SHARE = 0.7  # Of the lines of a table that have its width.


@dataclass(frozen=True)
class LineFormat:
    """The separator between a label and its message, and which of them stands first."""

    separator: str
    label_first: bool

    def split(self, line: str) -> tuple[str, str]:
        """Return the label and the message of a line that has the separator."""
        if self.label_first:
            label, _, message = line.strip(" ").partition(self.separator)
        else:
            message, _, label = line.strip(" ").rpartition(self.separator)
        return label, message


def unquote(cell: str) -> str:
    """Return a trimmed cell, without the quotes that CSV may put around it."""
    cell = cell.strip()
    match = QUOTED.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def count_widths(lines: list[str], separator: str) -> Counter[int]:
    """Count the lines that have each number of cells."""
    unquoted = (QUOTED.sub("_", line) for line in lines)
    return Counter(len(line.split(None if separator == " " else separator)) for line in unquoted)


def are_mostly_words(texts: list[str], separator: str = " ") -> bool:
    """Return whether fewer than half of the words are numbers. A long text is only sampled."""
    tokens = [
        token for text in texts for token in text.replace(separator, " ").split()[:_SAMPLED_WORDS]
    ]
    return 2 * sum(map(is_number, tokens)) < len(tokens)


def _is_ragged(lines: list[str], separator: str) -> bool:
    """Return whether the lines cannot be a table's rows, but for a few faulty ones."""
    width, n_regular = count_widths(lines, separator).most_common(1)[0]
    if width == 2:
        return separator == "\t" or n_regular < len(lines)
    return n_regular < _MIN_REGULAR_SHARE * len(lines)


def _fits(lines: list[str], line_format: LineFormat, hints: Hints) -> bool:
    """Return whether the lines are labels and messages in that format."""
    separator = line_format.separator
    if not all(separator in line for line in lines) or not _is_ragged(lines, separator):
        return False
    pairs = [line_format.split(line) for line in lines[1:]]  # The first may be a header.
    labels = [unquote(label) for label, _ in pairs]
    messages = [message for _, message in pairs]
    if hints.is_text and 2 * sum(label in hints.values for label in labels) > len(labels):
        return True
    if len(lines) < _MIN_LINES or 2 * len(set(labels)) > len(labels):
        return False
    n_sentences = sum(" " in message.strip() or not message.isascii() for message in messages)
    return (
        2 * n_sentences > len(messages)
        and max(map(len, labels)) <= _MAX_LABEL_LENGTH
        and are_mostly_words(messages, separator)
        and (is_prose(messages) or is_repeated_prose(messages, is_only_feature=True))
    )


def detect_format(lines: list[str], request: Request) -> LineFormat | None:
    """Return the format of a file's first filled lines, or None if they are no such messages."""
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
            line_format = LineFormat(separator, label_first)
            if _fits(lines, line_format, request.hints):
                return line_format
    return None


def is_known_name(cell: str, hints: Hints) -> bool:
    """Return whether a cell is the name of a column that the config or a model knows."""
    name = normalize_name(unquote(cell))
    return name in hints.names or name in map(normalize_name, hints.required_features)


def _list_title_lines(pair_at: dict[int, tuple[str, str]]) -> list[int]:
    """Return the numbers of the first lines that have no message, and no label of a message."""
    classes = {label for label, message in pair_at.values() if message}
    numbers: list[int] = []
    for number, (label, message) in pair_at.items():
        if message or label in classes:
            return numbers
        numbers.append(number)
    return []


def _judge_first_pair(pairs: list[tuple[str, str]], request: Request) -> FirstLine:
    """Return whether the first of a file's (label, message) pairs is a header."""
    if request.header is not None:
        return FirstLine(request.header)
    hints = request.hints
    label, message = pairs[0]
    # Files that were joined repeat their header, which does not make its first cell a class.
    classes = {pair[0] for pair in pairs if pair != pairs[0]} | hints.values
    if label not in classes and (is_known_name(label, hints) or is_known_name(message, hints)):
        return FirstLine(is_header=True)
    return judge_first_line(label, message, classes)


def read(request: Request, line_format: LineFormat) -> Table:
    """Read a file whose lines have that format."""
    pair_at: dict[int, tuple[str, str]] = {}
    for number, line in text_file.read_filled_lines(request).items():
        if line_format.separator not in line:
            raise request.error(
                f"line {number} has no label beside its text, as the others have. Give it one, or "
                "put quotes around a text of several lines and save the file as CSV."
            )
        label, message = line_format.split(line)
        pair_at[number] = (unquote(label), unquote(message))

    notes = []
    may_have_title = request.header is None and not request.hints.uses_old_rules
    title_lines = _list_title_lines(pair_at) if may_have_title else []
    if title_lines:
        pair_at = {number: pair for number, pair in pair_at.items() if number > title_lines[-1]}
        notes.append(compose("skipped a title (line {lines})", lines=compose_list(title_lines)))
    first_line = _judge_first_pair(list(pair_at.values()), request)
    if first_line.is_header or request.hints.needs_labels:
        notes += first_line.notes
    header = ("", "")
    if first_line.is_header:
        header = next(iter(pair_at.values()))
        header_lines = [number for number, pair in pair_at.items() if pair == header]
        pair_at = {number: pair for number, pair in pair_at.items() if pair != header}
        if len(header_lines) > 1:
            notes.append(
                compose(
                    "skipped a repeat of the header (line {lines})",
                    lines=compose_list(header_lines[1:]),
                )
            )
    labels = Column(header[0], Cells.of(label for label, _ in pair_at.values()))
    messages = Column(header[1], Cells.of(message for _, message in pair_at.values()))
    return Table(
        str(request.path),
        [labels, messages] if line_format.label_first else [messages, labels],
        first_line.is_header,
        find_line=list(pair_at).__getitem__,
        separator=line_format.separator,
        notes=notes,
    )
