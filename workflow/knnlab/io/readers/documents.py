"""Text files with a document on each line, and no labels.

These are new rows for a model of text, or documents whose labels are in another file.
"""

import itertools
import re

from knnlab.io.prose import is_prose, is_repeated_prose, is_text_heading
from knnlab.io.readers import text_file
from knnlab.io.readers.messages import (
    SEPARATORS,
    LineFormat,
    are_mostly_words,
    count_widths,
    is_known_name,
    unquote,
)
from knnlab.io.readers.request import Hints, Request
from knnlab.io.table import Cells, Column, Table
from knnlab.text.phrases import quote_cell
from knnlab.text.translation import Message, compose

_MIN_REGULAR_SHARE = 0.9  # Of the lines of a table that have its width.
_MAX_TITLE_LINES = 4
# A row of a CSV file with one column. Only a quoted one can have a comma, a quote or a line break.
_CSV_ROW = re.compile(r'(?:"(?:[^"]++|"")*+"|[^",\n]*+)\n')


def _find_regular_width(lines: list[str], separator: str) -> int:
    """Return the number of cells that nearly all the lines have, or 1 if they differ."""
    width, n_regular = count_widths(lines, separator).most_common(1)[0]
    return width if n_regular >= _MIN_REGULAR_SHARE * len(lines) else 1


def are_table_rows(lines: list[str]) -> bool:
    """Return whether these filled lines are mostly numbers, or are divided into columns."""
    has_columns = any(_find_regular_width(lines, separator) > 1 for separator in SEPARATORS)
    return has_columns or not are_mostly_words(lines, ",")


def are_documents(lines: list[str]) -> bool:
    """Return whether a file's first filled lines are documents, where no model says so."""
    if are_table_rows(lines) or _find_regular_width(lines, " ") > 1:
        return False
    return is_prose(lines) or is_repeated_prose(lines, is_only_feature=True)


def find_known_format(lines: list[str], request: Request) -> LineFormat | None:
    """Return the format of new rows for a model of text, if they have its classes as labels.

    A message may well start with a class's name. So a blank never separates a label, and nor does
    a comma with a blank after it, unless the training file had commas.
    """
    hints = request.hints
    for separator in SEPARATORS:
        if not all(separator in line for line in lines):
            continue
        is_expected = separator in ("\t", hints.separator, request.separator)
        for label_first in (True, False):
            line_format = LineFormat(separator, label_first)
            n_known = 0
            for line in lines:
                label, message = line_format.split(line)
                after_separator = message if label_first else label
                is_punctuation = after_separator.startswith(" ") and not is_expected
                n_known += unquote(label) in hints.values and not is_punctuation
            if 2 * n_known > len(lines):
                return line_format
    return None


def _has_table_header(lines: list[str], separator: str, hints: Hints) -> bool:
    """Return whether the first line, or one below a title, names the columns of a table."""
    for index, line in enumerate(lines[: _MAX_TITLE_LINES + 1]):
        cells = line.split(separator)
        has_name = any(is_known_name(cell, hints) or is_text_heading(cell) for cell in cells)
        if len(cells) == 1 or not has_name:
            continue
        is_regular = _find_regular_width(lines[index:], separator) == len(cells)
        # A message such as "thanks, text, ok" names a column too, but has blanks after its commas.
        is_compact = not any(cell.startswith(" ") for cell in cells)
        if (is_regular and is_compact) or (index == 0 and (is_regular or is_compact)):
            return True
    return False


def _has_training_columns(lines: list[str], hints: Hints) -> bool:
    """Return whether the lines have the columns of a training file that had more than two."""
    separator = hints.separator
    if separator not in SEPARATORS or max(hints.widths) <= 2:
        return False
    width = _find_regular_width(lines, separator)
    starts_with_one_word = all(len(line.split(separator)[0].split()) <= 1 for line in lines)
    return width > 1 and width in hints.widths and starts_with_one_word


def are_new_documents(lines: list[str], request: Request) -> bool:
    """Return whether new rows for a model of text are documents alone, and not a table."""
    hints = request.hints
    if find_known_format(lines, request) or all("\t" in line.strip() for line in lines):
        return False
    has_header = any(_has_table_header(lines, separator, hints) for separator in SEPARATORS)
    return not (has_header or _has_training_columns(lines, hints))


def _split_documents(text: str) -> dict[int, str]:
    """Return each document, blank ones too, by the number of the line on which it starts."""
    rows = _CSV_ROW.findall(text) if '"' in text else []
    if sum(map(len, rows)) != len(text):
        rows = [f"{line}\n" for line in text[:-1].split("\n")]
    documents = {}
    number = 1
    for row in rows:
        documents[number] = unquote(row)
        number += row.count("\n")
    return documents


def _describe_late_header(documents: dict[int, str]) -> list[Message]:
    """Return a note if an early line is a heading, so that the lines above it may be a title."""
    for number, document in itertools.islice(documents.items(), _MAX_TITLE_LINES + 1):
        if is_text_heading(document):
            template = (
                "took line {line} ({cell}) for a document (if it is a header, delete the lines "
                "above it)"
            )
            return [compose(template, line=number, cell=quote_cell(document))]
    return []


def read(request: Request) -> Table:
    """Read the documents. A blank line is one only if the labels file has a label for it."""
    hints = request.hints
    documents = _split_documents(text_file.read_text(request))
    first_number = next((number for number, document in documents.items() if document), 1)
    first = documents[first_number]
    has_header = request.header
    if has_header is None:
        has_header = is_known_name(first, hints) or is_text_heading(first)
    notes = []
    if has_header:
        del documents[first_number]
        if not is_known_name(first, hints):
            template = "took line {line} ({cell}) for a header"
            notes.append(compose(template, line=first_number, cell=quote_cell(first)))
    elif request.header is None:
        notes = _describe_late_header(documents)

    filled = {number: document for number, document in documents.items() if document}
    last_filled = max(filled, default=0)
    with_blanks = {number: text for number, text in documents.items() if number <= last_filled}
    documents = with_blanks if len(with_blanks) == hints.n_labels else filled
    column = Column(first if has_header else "", Cells.of(documents.values()), role="text")
    return Table(
        str(request.path), [column], has_header, find_line=list(documents).__getitem__, notes=notes
    )
