"""Where the data starts in rows of text: past any title, header and row of units."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from knnlab.arrays.types import Numbers
from knnlab.io.readers import orange
from knnlab.io.readers.lines import MOST_ABOVE, Line, Profile, Role, either_mark
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_number
from knnlab.io.table import Cells, Column, Declared
from knnlab.io.table import Role as ColumnRole
from knnlab.text.phrases import format_count, shorten

_LEAST_NUMBERS = 8  # A shorter header of numbers alone could be equalled by a row of data.


@dataclass(frozen=True)
class Layout:
    """Data starts at the line with index `start`. A row must have `least` to `width` cells.

    `titles` are the numbers of the lines above the table. `units` is the line beside the header
    that was skipped, and `headings` are the words of both.
    """

    start: int
    header: list[str] | None
    least: int
    width: int
    titles: list[int] = field(default_factory=list)
    units: Line | None = None
    headings: list[tuple[str, ...]] = field(default_factory=list)
    declared: dict[int, tuple[Declared | None, ColumnRole | None]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        names = ((self.header or []) + [""] * self.width)[: self.width]
        names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
        return [" ".join(name.split()) for name in names]

    @cached_property
    def heading_words(self) -> set[str]:
        return {word for words in self.headings for word in ("", *words)}

    @cached_property
    def has_numeric_heading(self) -> bool:
        return any(map(is_number, self.heading_words))

    def column(
        self, position: int, content: Cells | Numbers, spelling: Callable[[], Cells] | None = None
    ) -> Column:
        declared, role = self.declared.get(position, (None, None))
        return Column(self.names[position], content, declared, role, spelling=spelling)


def _header_line(
    head: list[Line], profile: Profile, request: Request, blanks: bool
) -> tuple[int | None, int | None, int]:
    """The indices of the header and the row of units, if any, and of the first line of data."""

    def role(line: Line) -> Role:
        # With blanks for separators a title has several cells, but seldom the right number.
        misfit = blanks and line.reach not in (profile.reach - 1, profile.reach)
        found = profile.role(line)
        too_short = line.reach < profile.reach - 1 and not profile.names(line)
        return "title" if found in ("header", "doubtful") and (misfit or too_short) else found

    roles = [role(line) for line in head[:MOST_ABOVE]]
    start = next((i for i, found in enumerate(roles) if found != "title"), 0)
    if request.header is False:
        return None, None, start
    # Export details such as "Rows, 150" look like sparse data, until a header follows them.
    first = next(
        (
            i
            for i, found in enumerate(roles)
            if found != "title" and not (found == "data" and profile.is_sparse(head[i]))
        ),
        start,
    )
    if roles[first] != "header":
        first = start
    if roles[first] == "doubtful" and request.header is None:
        cells = shorten(", ".join(head[first].cells[:20]), 60)
        raise request.error(
            f"line {head[first].number} ({cells}) is unlike the rows below it, so it could be a "
            "header or a row with a typo. Correct it, or set data.header to true or false."
        )
    if roles[first] != "header" and request.header is None:
        return None, None, start
    if first + 1 == len(head) or not profile.is_units(head[first + 1]):
        return first, None, first + 1

    def merit(index: int) -> tuple[int, int, int]:
        line = head[index]
        return profile.names(line), len(set(filter(None, line.cells))), index if blanks else -index

    at = max(first, first + 1, key=merit)
    return at, 2 * first + 1 - at, first + 2  # The other holds group names or units.


def find_layout(head: list[Line], request: Request, blanks: bool = False) -> Layout:
    """`head` is the first lines, and `blanks` whether runs of blanks separate the cells."""
    if request.header is not False and (declared := orange.declarations(head)):
        width = head[0].reach
        return Layout(3, head[0].cells, min(width, head[-1].reach), width, declared=declared)
    profile = Profile(head, request)
    if request.hints.labels_only:  # Whether a first label is a heading shows in their number.
        return Layout(0, None, profile.reach, profile.size)
    at, units, start = _header_line(head, profile, request, blanks)
    without_header = Layout(
        start, None, profile.reach, profile.size, [line.number for line in head[:start]]
    )
    if at is None:
        return without_header
    header = head[at].cells
    if len(header) < profile.reach and start < len(head):
        firsts = [line.cells[0] for line in head[start:]]
        row_names = len(set(firsts)) == len(firsts) and not any(
            (either_mark(c) or 0) % 1 for c in firsts
        )
        if len(header) == profile.reach - 1 and row_names:
            header = ["", *header]  # R's write.table leaves out the name of the row names.
        elif blanks and request.header is None and not profile.names(head[at]):
            return without_header
        else:
            raise request.error(
                f"the header (line {head[at].number}) has {format_count(len(header), 'name')}, but line "
                f"{profile.body[0].number} has {format_count(profile.reach, 'cell')}. Name every column, "
                "or set data.separator."
            )
    named = Line(0, header).reach
    width = max(named, min(len(header), profile.size))
    above = [head[i] for i in (at, units) if i is not None]
    distinctive = named >= _LEAST_NUMBERS or not all(map(is_number, filter(None, header)))
    return Layout(
        start,
        header,
        max(named, min(width, profile.reach)),
        width,
        titles=[line.number for line in head[:start] if line not in above],
        units=None if units is None else head[units],
        headings=[line.words for line in above] if distinctive else [],
    )
