"""From neighbours to classes: weights, then class scores, then the decision.

The neighbours' ties must be levelled.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from knnlab.common.types import Bools, Floats, Ints
from knnlab.search.neighbours import Neighbours
from knnlab.search.ties import TOLERANCE
from knnlab.voting import kernel
from knnlab.voting.weights import WEIGHTS

_WORTH_COMPILING = 120_000  # Steps that Python takes in about the time that numba takes to load.
_steps_taken = 0


@dataclass(frozen=True)
class Rule:
    """The `model` keys that decide a vote, k aside."""

    weights: str = "uniform"
    priors: str = "data"
    max_distance: float | None = None
    distance_ties: str = "share"
    vote_ties: str = "nearest"


@dataclass(frozen=True)
class TrainingLabels:
    """The rows' `labels`, each part's class `sizes` (parts, classes), and each query's `part`."""

    labels: Ints
    sizes: Ints
    part: Ints

    @classmethod
    def single(cls, labels: Ints, sizes: Ints, queries: int) -> "TrainingLabels":
        """For queries that all have one part, with `sizes` (classes,)."""
        return cls(labels, sizes[None], np.zeros(queries, dtype=np.int64))


@dataclass(frozen=True)
class Votes:
    """`probabilities` is (queries, classes); the others are (queries,)."""

    probabilities: Floats
    predicted: Ints
    tied: Bools


def vote_weights(distances: Floats, rule: Rule, k: int) -> Floats:
    """(queries, depth): what a whole vote at each distance is worth."""
    weighting = WEIGHTS[rule.weights]
    if weighting.uses_k:
        padded = np.pad(distances, ((0, 0), (0, 1)), constant_values=np.inf)
        weights = np.ascontiguousarray(weighting.weigh(padded, k)[:, :-1])
    else:
        weights = weighting.weigh(distances)
    if rule.max_distance is not None:
        reach = np.maximum(rule.max_distance * (1 + TOLERANCE), distances[:, :1])
        weights[distances > reach] = 0
    return weights


def depth_for(k: int, rule: Rule) -> int:
    """How many neighbours a vote looks at."""
    return k + WEIGHTS[rule.weights].uses_k


@cache
def _compiled_kernel() -> Callable[..., None]:
    from knnlab.common.compiled import compiled

    return compiled(kernel.count_votes, helpers=kernel.HELPERS)


def _is_worth_compiling(steps: int) -> bool:
    """Once a process has had this much work, more is likely to follow."""
    global _steps_taken  # noqa: PLW0603
    _steps_taken += steps
    return _steps_taken > _WORTH_COMPILING


def _count(
    found: Neighbours, training: TrainingLabels, rule: Rule, ks: Sequence[int], detailed: bool
) -> Iterator[tuple[slice, Ints, Bools, Floats]]:
    """For some queries at a time: their place, and the kernel's three results."""
    classes, depth = training.sizes.shape[1], found.rows.shape[1]
    is_long = _is_worth_compiling(len(found) * (ks[-1] + len(ks)) + training.sizes.size // 50)
    count_votes = _compiled_kernel() if is_long else kernel.count_votes

    def given(*arrays: Ints | Floats) -> tuple[object, ...]:
        return tuple(array if is_long else array.tolist() for array in arrays)

    ways = (rule.distance_ties == "share", rule.vote_ties == "nearest", rule.priors == "uniform")
    scratch = (np.full(classes, start) for start in (0.0, 0.0, np.inf, 0.0, 0.0))
    state = given(*scratch, np.zeros(classes, dtype=np.int64))
    sizes, turns = given(np.ascontiguousarray(training.sizes, np.int64), np.array(ks, np.int64))
    step = max(1, 2**18 // max(depth, classes * len(ks) * detailed))
    for start in range(0, len(found), step):
        some, span = found.span(start, start + step), slice(start, start + step)
        distances, shape = np.ascontiguousarray(some.distances), (len(ks), len(some))
        labels = training.labels[some.rows].astype(np.int64, order="C")
        weights, parts = vote_weights(distances, rule, ks[-1]), training.part[span].astype(np.int64)
        (overflow,) = given(np.ascontiguousarray(some.overflow, np.int64))
        scores = np.zeros((*shape, classes) if detailed else (0, 0, 0))
        out = np.empty(shape, np.int16), np.empty(shape, bool), scores
        queries = (*given(distances, labels, weights, parts), sizes)
        count_votes(queries, overflow, turns, (*ways, TOLERANCE), state, out)
        yield span, *out


def last_tie(found: Neighbours, labels: Ints, k: int) -> tuple[Floats, Bools]:
    """The share of a vote that each row at the k-th distance can have, and whether that decides.

    It does where rows of several classes compete for too few votes. Both are (queries,).
    """
    distances, classes = found.distances, labels[found.rows]
    last = distances == distances[:, k - 1 : k]
    query, label, count = found.overflow[last[found.overflow[:, 0], -1]].T
    rivals = last.sum(axis=1) + np.bincount(query, count, len(found))
    seats = k - (distances < distances[:, k - 1 : k]).sum(axis=1)
    mixed = (last & (classes != classes[:, k - 1 : k])).any(axis=1)
    mixed[query[label != classes[query, k - 1]]] = True
    return seats / rivals, mixed & (rivals > seats)


def vote(found: Neighbours, training: TrainingLabels, rule: Rule, k: int) -> Votes:
    """Each query's probabilities and class."""
    count, classes = len(found), training.sizes.shape[1]
    votes = Votes(np.empty((count, classes)), np.empty(count, np.int32), np.empty(count, bool))
    for span, (winners,), (level,), (scores,) in _count(found, training, rule, [k], True):
        contested = last_tie(found.span(span.start, span.stop), training.labels, k)[1]
        # Rounded, so that probabilities that are equal in exact arithmetic rank as equal.
        votes.probabilities[span] = (scores / scores.sum(axis=1, keepdims=True)).round(14)
        votes.predicted[span], votes.tied[span] = winners, level | contested
    return votes


def winners(found: Neighbours, training: TrainingLabels, rule: Rule, ks: list[int]) -> Ints:
    """(len(ks), queries): the classes with each of the rising `ks`, in one pass if it can be."""
    predicted = np.empty((len(ks), len(found)), dtype=np.int16)
    step = 1 if WEIGHTS[rule.weights].uses_k else len(ks)
    for first in range(0, len(ks), step):
        for span, some, *_ in _count(found, training, rule, ks[first : first + step], False):
            predicted[first : first + step, span] = some
    return predicted
