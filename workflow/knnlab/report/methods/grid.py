"""The candidates that were tried, as lists whose lengths multiply to their number."""

import math
from typing import Any

from knnlab.methods.candidates import DISTANCE_KEYS, DistanceSpec, VoteSpec
from knnlab.report.formatting import format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_clauses
from knnlab.text.phrases import format_list

_LONGEST_LISTED_RUN = 4
_MOST_LISTED = 30
# The keys that only some values of another key have.
_PARAMETERS = {
    "weights": ("temperature",),
    "estimate": ("ridge",),
    "transform": ("dimensions",),
    "metric": ("p", "window"),
    "editing": ("editing_k",),
}
_OWNER_OF_PARAMETER = {key: owner for owner, keys in _PARAMETERS.items() for key in keys}

_Factor = tuple[list[str], list[tuple[Any, ...]]]  # Some keys, and their combinations of values.


def describe_grid(results: Results) -> str:
    """Return a phrase that lists the tuned values, after the numbers that they multiply."""
    grid = results.grid
    votes = [vote for of_weighting in grid.votes for vote in of_weighting]
    keys = [key for key in results.model_keys if key != "k"]
    factors = _factorize(votes, [key for key in keys if key not in DISTANCE_KEYS])
    factors += _factorize(grid.distances, [key for key in keys if key in DISTANCE_KEYS])
    sizes = [len(combinations) for _, combinations in factors]
    lists = [_format_factor(*factor) for factor in factors]
    if len(grid.ks) > 1:
        sizes.insert(0, len(grid.ks))
        lists.insert(0, f"k: {_format_ks(grid.ks)}")
    if len(sizes) > 1:
        lists.insert(0, " × ".join(map(str, sizes)))
    return join_clauses(lists)


def _factorize(specs: list[VoteSpec] | list[DistanceSpec], keys: list[str]) -> list[_Factor]:
    """Split the keys that vary into groups, such that the specs are all their combinations."""

    def combine(group: list[str]) -> _Factor:
        values = (tuple(getattr(spec, key) for key in group) for spec in specs)
        return group, list(dict.fromkeys(values))

    def multiplies(factors: list[_Factor]) -> bool:
        return math.prod(len(combinations) for _, combinations in factors) == len(specs)

    varied = [key for key in keys if len({getattr(spec, key) for spec in specs}) > 1]
    keys_by_owner: dict[str, list[str]] = {}
    for key in varied:
        keys_by_owner.setdefault(_OWNER_OF_PARAMETER.get(key, key), []).append(key)
    for groups in ([[key] for key in varied], list(keys_by_owner.values())):
        factors = [combine(group) for group in groups]
        if multiplies(factors):
            return factors
    return [combine(varied)]


def _format_factor(keys: list[str], combinations: list[tuple[Any, ...]]) -> str:
    """List each combination of the keys' values, with a slash between those of one combination."""
    texts = [
        "/".join(_format_setting(key, value) for key, value in zip(keys, values, strict=True))
        for values in combinations
    ]
    return f"{'/'.join(keys)}: {format_list(texts, _MOST_LISTED, 100)}"


def _format_setting(key: str, value: object) -> str:
    return fill("all") if key == "dimensions" and value is None else format_value(value)


def _format_ks(ks: list[int]) -> str:
    """List the values of k. A long run in equal steps is given by its ends."""
    step = ks[1] - ks[0]
    if len(ks) > _LONGEST_LISTED_RUN and ks == list(range(ks[0], ks[-1] + 1, step)):
        return fill("{first} to {last} in steps of {step}", first=ks[0], last=ks[-1], step=step)
    return format_list(ks, _MOST_LISTED)
