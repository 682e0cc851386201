"""The reader of delimited text, which also recognises the other formats of text by their lines.

Columns that start as plain numbers are kept as numbers, which is far quicker and smaller than
their text. That changes no result: where the spelling turns out to matter, it is read after all.
"""

from dataclasses import replace
from functools import partial

from knnlab.arrays.types import Numbers
from knnlab.io.bit_strings import are_bit_strings
from knnlab.io.numbers import count_column_votes, count_mark_votes, shows_its_mark
from knnlab.io.readers import (
    documents,
    fasttext,
    grid,
    json_records,
    libsvm,
    messages,
    text_file,
    weka,
)
from knnlab.io.readers.delimited_body import DelimitedBody, DelimitedFile, are_plain_numbers
from knnlab.io.readers.dialect import Dialect, detect_dialect
from knnlab.io.readers.header import TableLayout
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.spelling import LABEL_HEADERS, is_id_header, normalize_name
from knnlab.io.table import Cells, Table
from knnlab.limits import LONGEST_LINE
from knnlab.text.phrases import compose_list
from knnlab.text.translation import compose

# The sample of lines that shows the format and the dialect.
_MIN_SAMPLE_LINES = 8
_MAX_SAMPLE_LINES = 2000
_SAMPLE_CHARACTERS = 300_000
_SAMPLED_MESSAGES = 500
# The size of the blocks in which the first lines are read.
_MIN_HEAD_BLOCK = 2**12
_MAX_HEAD_BLOCK = 2**20
# The top left corner of the table, from which its decimal mark and numeric columns are guessed.
_CORNER_ROWS = 30
_CORNER_COLUMNS = 200


def read(request: Request) -> Table:
    """Read a text file, in whichever format its first lines show."""
    with request.reading_as("delimited text"):
        sample = _read_sample(request) or [""]
        if weka.is_arff(sample):
            return weka.read(request)
        if libsvm.is_libsvm(sample):
            return libsvm.read(request)
        if json_records.is_json_lines(sample):
            return json_records.read(request)
        lines = list(filter(str.strip, sample))[:_SAMPLED_MESSAGES]
        may_be_messages = lines and not (request.transpose or request.hints.labels_only)
        table = _read_messages(request, lines) if may_be_messages else None
        return _read_table(request, sample) if table is None else table


def _read_messages(request: Request, lines: list[str]) -> Table | None:
    """Read a file with a message on each line, or return None if its first `lines` are not such."""
    hints = request.hints
    if fasttext.is_fasttext(lines) and not hints.uses_old_rules:
        return fasttext.read(request)
    line_format = messages.detect_format(lines, request)
    are_new_rows_of_text = hints.is_text and not hints.needs_labels
    is_first_file = not hints.n_features
    if are_new_rows_of_text:
        if documents.are_new_documents(lines, request):
            return documents.read(request)
        if line_format and line_format.separator == " ":
            return None
    elif is_first_file and not (hints.needs_labels or request.separator):
        # With a labels file, a first word that recurs is no label.
        is_labelled = line_format and (line_format.separator != " " or hints.n_labels is None)
        if not is_labelled and documents.are_documents(lines):
            return documents.read(request)
    return messages.read(request, line_format) if line_format else None


def _read_sample(request: Request) -> list[str]:
    lines: list[str] = []
    for block in text_file.read_blocks(request, _SAMPLE_CHARACTERS):
        lines += block.split("\n", _MAX_SAMPLE_LINES)[:-1]
        if len(lines) >= _MIN_SAMPLE_LINES or sum(map(len, lines)) > LONGEST_LINE:
            break
    return lines[:_MAX_SAMPLE_LINES]


def _read_table(request: Request, sample: list[str]) -> Table:
    dialect = detect_dialect("\n".join([*sample, ""]), request)
    file = DelimitedFile(request, dialect)
    longest = max(map(len, sample))
    block_size = min(_MAX_HEAD_BLOCK, grid.HEAD_LINES * longest)
    block_size = max(block_size, _MIN_HEAD_BLOCK, _MIN_SAMPLE_LINES * longest)
    lines = (line for block in file.read_blocks(block_size) for line in file.split_lines(block))
    if request.transpose:
        return replace(grid.make_table(list(lines), request), separator=dialect.separator)

    head, layout = grid.read_head(lines, request, by_blanks=dialect.separator == " ")
    corner = {cell for line in head[:_CORNER_ROWS] for cell in line.cells[:_CORNER_COLUMNS]}
    shown_marks = frozenset(count_mark_votes(corner))
    mark = _choose_decimal_mark(shown_marks, dialect, request)
    body = DelimitedBody(file, head, layout, mark)
    positions = set(range(layout.width))
    numeric = _find_plain_columns(head, layout, request, mark)
    contents = body.read_columns(as_numbers=numeric, as_text=positions - numeric)
    # A column that started with numbers is left out if text turned up later, so it is read again.
    contents |= body.read_columns(as_numbers=set(), as_text=positions - contents.keys())
    if mark and not request.decimal:
        ambiguous = _find_ambiguous_columns(contents, mark)
        contents |= body.read_columns(as_numbers=set(), as_text=ambiguous)

    notes = grid.describe_skipped(layout, body.repeated_headers)
    if file.stray_quotes:
        line_numbers = compose_list(sorted(file.stray_quotes))
        notes.append(
            compose("took a quote as a plain character (line {lines})", lines=line_numbers)
        )
    return Table(
        str(request.path),
        [layout.make_column(i, contents[i], partial(body.read_text, i)) for i in sorted(positions)],
        has_header=layout.header is not None,
        find_line=body.find_line,
        separator=dialect.separator,
        decimal=request.decimal,
        parsed_mark=mark,
        marks=shown_marks,
        notes=notes,
    )


def _choose_decimal_mark(shown: frozenset[str], dialect: Dialect, request: Request) -> str | None:
    """Return the decimal mark, or None if the marks `shown` in the first lines leave a doubt."""
    if request.decimal:
        return request.decimal
    marks = {*shown, *request.hints.marks}
    if len(marks) == 1:
        return marks.pop()
    if marks or dialect.separator == ";":  # Files with semicolons often have decimal commas.
        return None
    return "."


def _find_plain_columns(
    head: list[Line], layout: TableLayout, request: Request, mark: str | None
) -> set[int]:
    """Return the columns that start as plain numbers, and whose spelling is unlikely to matter."""
    if request.hints.labels_only:
        return set()
    as_text = request.hints.as_text | LABEL_HEADERS
    plain = set()
    filled = []
    for position, name in enumerate(layout.names):
        cells = {line.get_cell(position) for line in head[:_CORNER_ROWS]}
        if not any(cells):
            continue
        filled.append(position)
        references = {normalize_name(name), f"{position + 1}", f"column_{position + 1}"}
        needs_text = is_id_header(name) or not as_text.isdisjoint(references)
        needs_text = needs_text or are_bit_strings(cells, request.hints.bit_lengths)
        if not needs_text and are_plain_numbers(cells, mark):
            plain.add(position)

    def holds_measurements(position: int) -> bool:
        """Return whether the column has many distinct cells that are more than plain digits."""
        cells = {line.cells[position] for line in head if position < len(line.cells)}
        return 2 * sum(not cell.isdecimal() for cell in cells) >= len(head)

    ends = {*filled[:2], *filled[-1:]}  # An index or the label may be here.
    return plain - {position for position in ends if not holds_measurements(position)}


def _find_ambiguous_columns(contents: dict[int, Cells | Numbers], mark: str) -> set[int]:
    """Return the numeric columns to read again, if other columns have the other decimal mark.

    In such a file, 1.250 may not be what it seemed.
    """
    texts = (content for content in contents.values() if isinstance(content, Cells))
    if not any(count_column_votes(cells).keys() - {mark} for cells in texts):
        return set()
    return {
        position
        for position, content in contents.items()
        if not isinstance(content, Cells) and not shows_its_mark(content)
    }
