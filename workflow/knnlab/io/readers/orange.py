"""Orange's tab files, whose second and third lines give each column's type and role."""

from knnlab.io.readers.lines import Line
from knnlab.io.table import ColumnRole, DeclaredType

HEADER_LINES = 3

_TYPES: dict[str, DeclaredType | None] = {
    **dict.fromkeys(("", "c", "continuous", "numeric")),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "date"),
}
_ROLES: dict[str, ColumnRole | None] = {
    "": None,
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}


def parse_declarations(
    head: list[Line],
) -> dict[int, tuple[DeclaredType | None, ColumnRole | None]]:
    """Return each column's type and role, or nothing if the first three lines are not Orange's."""
    if len(head) <= HEADER_LINES:
        return {}
    width = len(head[0].cells)
    padding = [""] * width
    # A category's type may list its values, and a role may come with key=value notes.
    types = ["d" if " " in cell else cell for cell in head[1].cells + padding]
    roles = [
        next((word for word in cell.split() if "=" not in word), "")
        for cell in head[2].cells + padding
    ]
    if not (set(types) <= _TYPES.keys() and set(roles) <= _ROLES.keys()):
        return {}
    roles = roles[:width]
    is_unlike_data = "class" in roles or "meta" in roles or (any(roles) and not all(roles))
    if not is_unlike_data:
        return {}
    return {i: (_TYPES[types[i]], _ROLES[role]) for i, role in enumerate(roles)}
