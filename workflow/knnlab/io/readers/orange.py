"""Orange's tab files, whose second and third lines give each column's type and role."""

from knnlab.io.readers.lines import Line
from knnlab.io.table import Declared, Role

_TYPES: dict[str, Declared | None] = {
    **dict.fromkeys(("", "c", "continuous", "numeric")),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "date"),
}
_ROLES: dict[str, Role | None] = {
    "": None,
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}


def declarations(head: list[Line]) -> dict[int, tuple[Declared | None, Role | None]]:
    """Each column's type and role, or nothing if the first three lines are not Orange's."""
    if len(head) < 4:
        return {}
    types, flags = ((line.cells + [""] * len(head[0].cells)) for line in head[1:3])
    # A category's type may list its values, and a role may come with key=value notes.
    types = ["d" if " " in kind else kind for kind in types]
    flags = [next((word for word in flag.split() if "=" not in word), "") for flag in flags]
    own = flags[: len(head[0].cells)]
    unlike_data = "class" in own or "meta" in own or (any(own) and not all(own))
    if not (unlike_data and set(types) <= _TYPES.keys() and set(flags) <= _ROLES.keys()):
        return {}
    return {i: (_TYPES[types[i]], _ROLES[flag]) for i, flag in enumerate(own)}
