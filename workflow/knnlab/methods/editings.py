"""The values of `model.editing`: rules that remove misleading or needless training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from knnlab.methods.deferred import defer


@dataclass(frozen=True)
class Editing:
    """A rule for editing the training rows.

    `edit` takes a `preprocess.editing.EditingSet`, and returns the sorted positions of the rows to
    keep. If it `uses_k`, which is `model.editing_k`, then {k} in its description stands for that.
    """

    description: str
    edit: Callable[..., Any]
    uses_k: bool = False


EDITINGS = {
    "none": Editing("no rule", defer("knnlab.preprocess.editing", "keep_all")),
    "wilson": Editing(
        "Wilson's edited nearest-neighbour rule (k = {k})",
        defer("knnlab.preprocess.editing", "edit_once"),
        uses_k=True,
    ),
    "repeated": Editing(
        "Wilson's edited nearest-neighbour rule (k = {k}), repeated until stable",
        defer("knnlab.preprocess.editing", "edit_repeatedly"),
        uses_k=True,
    ),
    "multiedit": Editing(
        "the multiedit algorithm", defer("knnlab.preprocess.editing", "multiedit")
    ),
    "condense": Editing(
        "Hart's condensed nearest-neighbour rule", defer("knnlab.preprocess.editing", "condense")
    ),
}
