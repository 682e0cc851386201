"""Finding where the data starts in rows of text: past any title, header and row of units."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from knnlab.arrays.types import Numbers
from knnlab.io.readers import orange
from knnlab.io.readers.line_roles import MAX_LINES_ABOVE_DATA, DataProfile, LineRole
from knnlab.io.readers.lines import Line
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_number, parse_with_either_mark
from knnlab.io.table import Cells, Column, ColumnRole, DeclaredType
from knnlab.text.phrases import format_count, shorten
from knnlab.text.translation import Message

_MIN_NUMERIC_HEADER = 8  # A shorter header of numbers alone could be equalled by a row of data.


@dataclass(frozen=True)
class TableLayout:
    """Where a table stands among a file's filled lines, and how wide its rows are."""

    start: int  # The index of the first line of data.
    header: list[str] | None
    min_width: int  # A row needs at least these cells.
    width: int
    titles: list[int] = field(default_factory=list)  # The numbers of the lines above the table.
    units: Line | None = None  # The line beside the header that is skipped.
    headings: list[tuple[str, ...]] = field(default_factory=list)  # To recognise repeats of both.
    declared: dict[int, tuple[DeclaredType | None, ColumnRole | None]] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)  # On a first line that may be misjudged.

    @cached_property
    def names(self) -> list[str]:
        """The header of each column, which is empty if it has none."""
        names = ((self.header or []) + [""] * self.width)[: self.width]
        names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
        return [" ".join(name.split()) for name in names]

    @cached_property
    def heading_words(self) -> set[str]:
        """The cells that a repeat of the header or of the units can hold."""
        return {word for heading in self.headings for word in ("", *heading)}

    @cached_property
    def has_numeric_heading(self) -> bool:
        """Whether some cell of the header or of the units is a number."""
        return any(map(is_number, self.heading_words))

    def make_column(
        self, position: int, content: Cells | Numbers, read_text: Callable[[], Cells] | None = None
    ) -> Column:
        """Return the column at that position, with its header and what the file declares of it."""
        declared, role = self.declared.get(position, (None, None))
        return Column(self.names[position], content, declared, role, read_text=read_text)


@dataclass(frozen=True)
class _LineIndices:
    """The indices of the first line of data, and of the header and the units if there are any."""

    data: int
    header: int | None = None
    units: int | None = None


def find_layout(head: list[Line], request: Request, by_blanks: bool = False) -> TableLayout:
    """Return the layout that a file's first lines show. `by_blanks` says that blanks separate."""
    declared = {} if request.header is False else orange.parse_declarations(head)
    if declared:
        width = head[0].filled_width
        min_width = min(width, head[-1].filled_width)
        return TableLayout(orange.HEADER_LINES, head[0].cells, min_width, width, declared=declared)
    profile = DataProfile(head, request.hints)
    if request.hints.labels_only:  # Whether a first label is a heading shows in their number.
        return TableLayout(0, None, profile.filled_width, profile.n_cells)

    indices = _locate_lines(head, profile, request, by_blanks)
    above = head[: indices.data]
    top_line = head[indices.data if indices.header is None else indices.header]
    first_line = profile.judge_above_messages(top_line)
    is_guessed = request.header is None and not profile.count_names(top_line)
    notes = first_line.notes if first_line and is_guessed else []
    titles = [line.number for line in above]
    without_header = TableLayout(
        indices.data, None, profile.filled_width, profile.n_cells, titles, notes=notes
    )
    if indices.header is None:
        return without_header
    header = head[indices.header]
    if len(header.cells) < profile.filled_width and indices.data < len(head):
        if len(header.cells) == profile.filled_width - 1 and _has_row_names(head[indices.data :]):
            # R's write.table leaves out the name of the row names.
            header = Line(header.number, ["", *header.cells])
        elif by_blanks and request.header is None and not profile.count_names(header):
            return without_header
        else:
            raise request.error(
                f"the header (line {header.number}) has {format_count(len(header.cells), 'name')}, "
                f"but line {profile.body[0].number} has "
                f"{format_count(profile.filled_width, 'cell')}. Name every column, or set "
                "data.separator."
            )

    n_named = header.filled_width
    width = max(n_named, min(len(header.cells), profile.n_cells))
    heading_lines = [head[i] for i in (indices.header, indices.units) if i is not None]
    is_numeric = all(map(is_number, filter(None, header.cells)))
    is_distinctive = n_named >= _MIN_NUMERIC_HEADER or not is_numeric
    return TableLayout(
        indices.data,
        header.cells,
        min_width=max(n_named, min(width, profile.filled_width)),
        width=width,
        titles=[line.number for line in above if line not in heading_lines],
        units=None if indices.units is None else head[indices.units],
        headings=[line.heading for line in heading_lines] if is_distinctive else [],
        notes=notes,
    )


def _has_row_names(rows: list[Line]) -> bool:
    """Return whether the rows' first cells all differ, and none is a fraction."""
    cells = [row.cells[0] for row in rows]
    has_fractions = any((parse_with_either_mark(cell) or 0) % 1 for cell in cells)
    return len(set(cells)) == len(cells) and not has_fractions


def _judge_role(line: Line, profile: DataProfile, by_blanks: bool) -> LineRole:
    """Return a line's role, where one that has the wrong width for a header is a title."""
    role = profile.judge_role(line)
    if role not in ("header", "doubtful"):
        return role
    n_lacking = profile.filled_width - line.filled_width
    # With blanks for separators a title has several cells, but seldom the right number.
    if by_blanks and n_lacking not in (0, 1):
        return "title"
    return "title" if n_lacking > 1 and not profile.count_names(line) else role


def _locate_lines(
    head: list[Line], profile: DataProfile, request: Request, by_blanks: bool
) -> _LineIndices:
    roles = [_judge_role(line, profile, by_blanks) for line in head[:MAX_LINES_ABOVE_DATA]]
    non_titles = [index for index, role in enumerate(roles) if role != "title"]
    first = non_titles[0] if non_titles else 0
    if request.header is False:
        return _LineIndices(data=first)
    # Export details such as "Rows, 150" look like mostly empty data, until a header follows them.
    for index in non_titles:
        if roles[index] == "header":
            first = index
        if roles[index] != "data" or not profile.is_mostly_empty(head[index]):
            break
    if request.header is None and roles[first] == "doubtful":
        cells = shorten(", ".join(head[first].cells[:20]), 60)
        raise request.error(
            f"line {head[first].number} ({cells}) is unlike the rows below it, so it could be a "
            "header or a row with a typo. Correct it, or set data.header to true or false."
        )
    if request.header is None and roles[first] != "header":
        return _LineIndices(data=first)
    second = first + 1
    if second == len(head) or not profile.is_units(head[second]):
        return _LineIndices(data=second, header=first)

    def rank_as_header(index: int) -> tuple[int, int, int]:
        n_distinct = len(set(filter(None, head[index].cells)))
        return profile.count_names(head[index]), n_distinct, index if by_blanks else -index

    units, header = sorted((first, second), key=rank_as_header)  # The units may be group names.
    return _LineIndices(data=second + 1, header=header, units=units)
