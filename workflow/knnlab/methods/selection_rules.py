"""The values of `select.rule`: how one candidate is chosen from their CV scores."""

from collections.abc import Callable
from dataclasses import dataclass

from knnlab.methods.deferred import defer


@dataclass(frozen=True)
class SelectionRule:
    """A rule for choosing a candidate.

    `choose` takes the candidates, their mean scores and standard errors, and returns a position.
    A higher mean is better, and a candidate whose mean is NaN cannot be chosen. The description
    completes "that with the ... accuracy", with {} standing for "highest" or "lowest".
    """

    description: str
    choose: Callable[..., int]


SELECTION_RULES = {
    "best": SelectionRule("{}", defer("knnlab.model_selection.selection_rules", "choose_best")),
    "one_se": SelectionRule(
        "largest k within one standard error of the {}",
        defer("knnlab.model_selection.selection_rules", "choose_within_one_se"),
    ),
}
