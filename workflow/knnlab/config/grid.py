"""From the lists under `model` to the grid of candidates that the data allows."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

from knnlab.config import dimensions
from knnlab.config.presets import DataShape, Keys
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_EDITED_SPLITS, MOST_TRANSFORMED_SPLITS, check_limit
from knnlab.methods.candidates import (
    DISTANCE_KEYS,
    METRIC_OF_PARAMETER,
    REGRESSION_KEYS,
    VOTE_KEYS,
    CandidateGrid,
    Dimensions,
    DistanceSpec,
    VoteSpec,
)
from knnlab.methods.metrics import get_metric
from knnlab.methods.transforms import TRANSFORMS
from knnlab.methods.weightings import WEIGHTINGS
from knnlab.text.phrases import format_count


@dataclass(frozen=True)
class AllowedGrid:
    """The `grid` to try. The `dropped_*` fields list the values that the data does not allow."""

    grid: CandidateGrid
    dropped_ks: list[int]
    dropped_dimensions: dict[str, list[Dimensions]]


def make_grid(model: Keys, shape: DataShape | None = None) -> AllowedGrid:
    """Combine the lists of a resolved `model` section. Without a `shape`, nothing is dropped."""
    ks = model["k"]
    if ks == "sqrt":
        ks = list(range(1, math.isqrt(shape.min_train_rows if shape else 1) + 1, 2))
    if shape and ks[0] > shape.min_fold_rows:
        raise KnnlabError(
            f"model.k cannot be {ks[0]}: the smallest training set has "
            f"{format_count(shape.min_fold_rows, 'row')}, so the largest possible k is "
            f"{shape.min_fold_rows}. Lower model.k."
        )
    distances, dropped_dimensions = _list_distances(model, shape)
    votes = _list_votes(model)
    check_limit("candidates", len(CandidateGrid(ks, distances, votes)), "model")
    allowed_ks = [k for k in ks if not shape or k <= shape.min_fold_rows]
    grid = CandidateGrid(allowed_ks, distances, votes)
    return AllowedGrid(grid, ks[len(allowed_ks) :], dropped_dimensions)


def refuse_slow_leave_one_out(grid: CandidateGrid, n_splits: int) -> None:
    """Raise an error where leave-one-out would edit, or fit a transform, too many times."""
    slow_keys = (
        ("editing", MOST_EDITED_SPLITS, lambda spec: spec.editing != "none"),
        ("transform", MOST_TRANSFORMED_SPLITS, lambda spec: spec.learns_map),
        ("metric: mahalanobis", MOST_TRANSFORMED_SPLITS, lambda spec: spec.metric == "mahalanobis"),
    )
    for key, most, is_used in slow_keys:
        if n_splits > most and any(map(is_used, grid.distances)):
            raise KnnlabError(
                f"cv.folds: loo would run model.{key} on {n_splits:,} splits, over the limit of "
                f"{most:,}. Use 10 folds instead: set cv.folds to 10."
            )


def _combine(lists: Keys) -> list[dict[str, Any]]:
    """Return every combination of one value for each key. The last key varies fastest."""
    check_limit("candidates", math.prod(map(len, lists.values())), "model")
    return [dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values())]


def _list_votes(model: Keys) -> list[list[VoteSpec]]:
    """Return the vote settings, in a list for each weighting and temperature."""
    separate_keys = ("weights", "temperature", *REGRESSION_KEYS)
    others = _combine({key: model[key] for key in VOTE_KEYS if key not in separate_keys})
    linear_weights = model.get("linear_weights") or model["weights"]
    votes = []
    for name in dict.fromkeys(model["weights"] + linear_weights):
        estimates = _list_estimates(model, name in model["weights"], name in linear_weights)
        temperatures = model["temperature"] if WEIGHTINGS[name].uses_temperature else [1.0]
        for temperature in temperatures if estimates else ():
            votes.append(
                [
                    VoteSpec(weights=name, temperature=temperature, **estimate, **rest)
                    for estimate in estimates
                    for rest in others
                ]
            )
            check_limit("candidates", sum(map(len, votes)), "model")
    return votes


def _list_estimates(model: Keys, has_others: bool, has_linear: bool) -> list[Keys]:
    """Return the estimates that one weighting is tried with. A classifier has just an empty one."""
    estimates: list[Keys] = []
    for estimate in model.get("estimate") or [None]:
        if estimate == "linear" and has_linear:
            estimates += [{"estimate": estimate, "ridge": ridge} for ridge in model["ridge"]]
        elif estimate != "linear" and has_others:
            estimates.append({"estimate": estimate})
    return estimates


def _list_distances(
    model: Keys, shape: DataShape | None
) -> tuple[list[DistanceSpec], dict[str, list[Dimensions]]]:
    """Return the distance settings, and for each transform the dimensions that are impossible."""
    distances: list[DistanceSpec] = []
    dropped = {}
    uses_terms = model["terms"] and (shape is None or shape.kind == "text")
    for transform in model["transform"]:
        lists = {key: model[key] or [None] for key in DISTANCE_KEYS}
        lists |= {"transform": [transform], "dimensions": [None]}
        lists["terms"] = model["terms"] if uses_terms else [None]
        if TRANSFORMS[transform].is_learnt:
            wanted = model["dimensions"][transform]
            possible = [
                size
                for size in wanted
                if not shape or dimensions.is_possible(size, transform, shape)
            ]
            if possible != wanted:
                dropped[transform] = [size for size in wanted if size not in possible]
            lists |= {
                "dimensions": possible,
                "metric": model["transform_metric"] or model["metric"],
            }
        specs = (_adapt_to_metric(DistanceSpec(**values)) for values in _combine(lists))
        distances += dict.fromkeys(filter(None, specs))
    if shape and not distances:
        transform, sizes = next(iter(dropped.items()))
        raise KnnlabError(
            f"model.dimensions cannot be {sizes[0]}: here {transform} takes a whole number up to "
            f"{dimensions.count_most_axes(transform, shape):,}. Lower it, or leave it unset."
        )
    return distances, dropped


def _adapt_to_metric(distance: DistanceSpec) -> DistanceSpec | None:
    """Reset the settings that the metric has no use for. Return None if it cannot follow a map."""
    metric = get_metric(distance.metric)
    if distance.learns_map and metric.compares != "coordinates":
        return None
    unused: Keys = {
        key: None for key, owner in METRIC_OF_PARAMETER.items() if owner != distance.metric
    }
    if not metric.is_scaled:
        unused["scaling"] = "none"
    if distance.is_encoded:
        unused["terms"] = None
    return replace(distance, **unused)
