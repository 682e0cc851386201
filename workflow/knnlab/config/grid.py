"""From the `model` keys' lists to the candidates that a table allows."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from knnlab.config import catalogue, dimensions
from knnlab.config.presets import Keys, Shape
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_EDITED_PARTS, MOST_TRANSFORMED_PARTS, check_limit
from knnlab.text.phrases import format_count

_OF_VOTES = ("priors", "max_distance", "distance_ties", "vote_ties")


@dataclass(frozen=True)
class Grid:
    """A candidate takes one entry from each of the `axes`. The rest was asked for in vain."""

    ks: list[int]
    weights: list[Keys]
    spaces: list[Keys]
    votes: list[Keys]
    dropped_ks: list[int]
    dropped_dimensions: dict[str, list[Any]]

    @property
    def axes(self) -> list[list[Keys]]:
        return [[{"k": k} for k in self.ks], self.weights, self.spaces, self.votes]

    def refuse_leaving_out(self, parts: int) -> None:
        """Where leave-one-out would take too long."""
        for key, most in (("editing", MOST_EDITED_PARTS), ("transform", MOST_TRANSFORMED_PARTS)):
            if parts > most and any(space[key] != "none" for space in self.spaces):
                raise KnnlabError(
                    f"cv.folds: loo would run model.{key} on {parts:,} parts, over the limit of "
                    f"{most:,}. Use 10 folds instead: set cv.folds to 10."
                )


def _product(lists: Keys) -> list[Keys]:
    check_limit("candidates", math.prod(map(len, lists.values())), "model")
    return [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]


def _spaces(model: Keys, shape: Shape | None) -> tuple[list[Keys], dict[str, list[Any]]]:
    spaces, dropped = [], {}
    for name in model["transform"]:
        lists = {key: model[key] for key in ("scaling", "metric", "editing", "editing_k")}
        lists["terms"] = (
            model["terms"] if model["terms"] and (not shape or shape.kind == "text") else [None]
        )
        wanted = possible = [None] if name == "none" else model["dimensions"][name]
        if name != "none":
            lists["metric"] = model["transform_metric"] or model["metric"]
            possible = [d for d in wanted if not shape or dimensions.is_possible(d, name, shape)]
        if possible != wanted:
            dropped[name] = [own for own in wanted if own not in possible]
        spaces += _product({"transform": [name], "dimensions": possible} | lists)
    if shape and not spaces:
        name, (first, *_) = next(iter(dropped.items()))
        raise KnnlabError(
            f"model.dimensions cannot be {first}: here {name} takes a whole number up to "
            f"{dimensions.most(name, shape):,}. Lower it, or leave it unset."
        )
    return spaces, dropped


def grid_of(model: Keys, shape: Shape | None = None) -> Grid:
    """Of resolved keys. Without a `shape`, nothing is dropped."""
    ks, rows = model["k"], shape.rows if shape else math.inf
    ks = list(range(1, math.isqrt(shape.outer_rows if shape else 1) + 1, 2)) if ks == "sqrt" else ks
    if shape and ks[0] > rows:
        raise KnnlabError(
            f"model.k cannot be {ks[0]}: the smallest training part has {format_count(shape.rows, 'row')},"
            f" so the largest possible k is {rows}. Lower model.k."
        )
    weights = [
        {"weights": name, "temperature": own}
        for name in model["weights"]
        for own in (
            model["temperature"] if catalogue.has("weights", name, "uses_temperature") else [1.0]
        )
    ]
    (spaces, dropped), votes = _spaces(model, shape), _product({k: model[k] for k in _OF_VOTES})
    check_limit("candidates", len(ks) * len(weights) * len(spaces) * len(votes), "model")
    possible = [k for k in ks if k <= rows]
    return Grid(possible, weights, spaces, votes, ks[len(possible) :], dropped)
