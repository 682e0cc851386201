"""Where the data starts in rows of text: past any title, header and row of units."""

from dataclasses import dataclass

from knnlab.data.readers.lines import MOST_ABOVE, Line, Profile, Role, either_mark
from knnlab.data.readers.request import Request
from knnlab.text import count, shorten


@dataclass(frozen=True)
class Layout:
    """Data starts at the line with index `start`. A row must have `least` to `width` cells."""

    start: int
    header: list[str] | None
    least: int
    width: int


def _header_line(
    head: list[Line], profile: Profile, request: Request, blanks: bool
) -> tuple[int | None, int]:
    """The indices of the header, if there is one, and of the first line of data."""

    def role(line: Line) -> Role:
        # With blanks for separators a title has several cells, but seldom the right number.
        misfit = blanks and line.reach not in (profile.reach - 1, profile.reach)
        found = profile.role(line)
        too_short = line.reach < profile.reach - 1 and not profile.names(line)
        return "title" if found in ("header", "doubtful") and (misfit or too_short) else found

    roles = [role(line) for line in head[:MOST_ABOVE]]
    start = next((i for i, found in enumerate(roles) if found != "title"), 0)
    if request.header is False:
        return None, start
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
        return None, start
    if roles[first + 1 : first + 2] != ["header"]:
        return first, first + 1
    if len(profile.words(head[first + 1])) < 2 or profile.repeats(head[first + 1]):
        return first, first + 1

    def merit(index: int) -> tuple[int, int, int]:
        line = head[index]
        return profile.names(line), len(set(filter(None, line.cells))), index if blanks else -index

    return max(first, first + 1, key=merit), first + 2  # The other holds group names or units.


def find_layout(head: list[Line], request: Request, blanks: bool = False) -> Layout:
    """`head` is the first lines, and `blanks` whether runs of blanks separate the cells."""
    profile = Profile(head, request)
    if request.hints.labels_only:  # Whether a first label is a heading shows in their number.
        return Layout(0, None, profile.reach, profile.size)
    at, start = _header_line(head, profile, request, blanks)
    if at is None:
        return Layout(start, None, profile.reach, profile.size)
    header = head[at].cells
    if len(header) < profile.reach and start < len(head):
        firsts = [line.cells[0] for line in head[start:]]
        row_names = len(set(firsts)) == len(firsts) and not any(
            (either_mark(c) or 0) % 1 for c in firsts
        )
        if len(header) == profile.reach - 1 and row_names:
            header = ["", *header]  # R's write.table leaves out the name of the row names.
        elif blanks and request.header is None and not profile.names(head[at]):
            return Layout(start, None, profile.reach, profile.size)
        else:
            raise request.error(
                f"the header (line {head[at].number}) has {count(len(header), 'name')}, but line "
                f"{profile.body[0].number} has {count(profile.reach, 'cell')}. Name every column, "
                "or set data.separator."
            )
    named = Line(0, header).reach
    width = max(named, min(len(header), profile.size))
    return Layout(start, header, max(named, min(width, profile.reach)), width)
