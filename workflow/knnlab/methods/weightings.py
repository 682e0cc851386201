"""The values of `model.weights`: what a neighbour's vote is worth at each distance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from knnlab.methods.deferred import defer


@dataclass(frozen=True)
class Weighting:
    """A way to weight the neighbours' votes.

    `weigh` takes the distances (queries, k), nearest first, and returns weights of that shape, of
    which the nearest must be positive. If it `uses_next_distance`, it also takes k, and gets one
    more column with the distance of the next row, or inf. If it `uses_temperature`, it gets the
    distances divided by `model.temperature`, for which {temperature} in its description stands.
    """

    description: str
    weigh: Callable[..., Any]
    uses_next_distance: bool = False
    uses_temperature: bool = False


WEIGHTINGS = {
    "uniform": Weighting("equal votes", defer("knnlab.targets.weightings", "weigh_equally")),
    "inverse": Weighting(
        "votes weighted by 1/d", defer("knnlab.targets.weightings", "weigh_by_inverse")
    ),
    "inverse_square": Weighting(
        "votes weighted by 1/d²", defer("knnlab.targets.weightings", "weigh_by_inverse_square")
    ),
    "triangular": Weighting(
        "votes that fall linearly to 0 at the distance of neighbour k + 1",
        defer("knnlab.targets.weightings", "weigh_by_triangle"),
        uses_next_distance=True,
    ),
    "softmax": Weighting(
        "votes weighted by exp(-d / {temperature})",
        defer("knnlab.targets.weightings", "weigh_by_softmax"),
        uses_temperature=True,
    ),
}
