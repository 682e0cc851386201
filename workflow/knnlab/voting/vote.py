"""From neighbours to classes: weights, then class scores, then the decision.

The neighbours' ties must be levelled.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, is_sparse
from knnlab.constants import TOLERANCE
from knnlab.search.neighbours import Neighbours
from knnlab.voting import kernel
from knnlab.voting.weights import WEIGHTS

_WORTH_COMPILING = 120_000  # Steps that Python takes in about the time that numba takes to load.
_FEW_CLASSES, _MOST_DENSE = 32, 2**21
_AT_ONCE = 2**17  # Neighbours, which must be no more than a `PIECE`.
_steps_taken = 0


@dataclass(frozen=True)
class Rule:
    """The `model` keys that decide a vote, k aside."""

    weights: str = "uniform"
    priors: str = "data"
    max_distance: float | None = None
    distance_ties: str = "share"
    vote_ties: str = "nearest"
    temperature: float = 1.0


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
    """`probabilities` is (queries, classes); the others are (queries,).

    Of many queries and classes, nearly all probabilities are 0, and they are sparse.
    """

    probabilities: Matrix
    predicted: Ints
    tied: Bools


def joined(pieces: Iterable[Votes]) -> Votes:
    shares, predicted, tied = zip(*(vars(own).values() for own in pieces), strict=True)
    if not any(map(is_sparse, shares)):
        return Votes(np.concatenate(shares), np.concatenate(predicted), np.concatenate(tied))
    from knnlab.arrays.sparse import stack

    return Votes(stack(list(shares)), np.concatenate(predicted), np.concatenate(tied))


def in_pieces(queries: int, classes: int, votes_of: Callable[[int, int], Votes]) -> Votes:
    """`votes_of(start, stop)` gives dense ones, and is asked for few enough at a time."""
    if classes <= _FEW_CLASSES or queries <= (step := _MOST_DENSE // classes):
        return votes_of(0, queries)
    from knnlab.arrays.sparse import SparseRows

    pieces = (votes_of(start, min(start + step, queries)) for start in range(0, queries, step))
    return joined(replace(own, probabilities=SparseRows(own.probabilities)) for own in pieces)


def vote_weights(distances: Floats, rule: Rule, k: int) -> Floats:
    """(queries, k): what a whole vote at each of the first k distances is worth."""
    weighting, near = WEIGHTS[rule.weights], distances[:, :k]
    if weighting.uses_k:
        edge = (
            distances[:, k : k + 1] if distances.shape[1] > k else np.full((len(near), 1), np.inf)
        )
        weights = np.ascontiguousarray(weighting.weigh(np.hstack([near, edge]), k)[:, :k])
    else:
        weights = weighting.weigh(near / rule.temperature if weighting.uses_temperature else near)
    if rule.max_distance is not None:
        weights[near > np.maximum(rule.max_distance * (1 + TOLERANCE), near[:, :1])] = 0
    return np.ascontiguousarray(weights)


def rounded(probabilities: Floats) -> Floats:
    """So that those that are equal in exact arithmetic rank as equal. No vote is rounded away."""
    return np.where(probabilities < 1e-9, probabilities, probabilities.round(14))


def depth_for(k: int, rule: Rule) -> int:
    """How many neighbours a vote looks at."""
    return k + WEIGHTS[rule.weights].uses_k


@cache
def _compiled_kernel() -> Callable[..., None]:
    from knnlab.backend.numba_kernels import compile_kernel

    return compile_kernel(kernel.count_votes, helpers=kernel.HELPERS)


def _is_worth_compiling(steps: int) -> bool:
    """Once a process has had this much work, more is likely to follow."""
    global _steps_taken  # noqa: PLW0603
    _steps_taken += steps
    return (
        _steps_taken * (10 if "knnlab.backend.numba_kernels" in sys.modules else 1)
        > _WORTH_COMPILING
    )


def tallied(
    found: Neighbours, training: TrainingLabels, rule: Rule, ks: list[int], detailed: bool
) -> tuple[Ints, Bools, Floats]:
    """For each of the rising `ks`, in one pass if it can be: the winners, whether scores were
    level (ks, queries), and if `detailed` the probabilities (ks, queries, classes).
    """
    classes, depth = training.sizes.shape[1], found.rows.shape[1]
    passes = (
        [slice(i, i + 1) for i in range(len(ks))] if WEIGHTS[rule.weights].uses_k else [slice(None)]
    )
    steps = len(found) * (sum(ks[own][-1] for own in passes) + len(ks))
    is_long = _is_worth_compiling(steps + training.sizes.size // 50)
    count_votes = _compiled_kernel() if is_long else kernel.count_votes

    def given(*arrays: Ints | Floats) -> tuple[object, ...]:
        return tuple(array if is_long else array.tolist() for array in arrays)

    ways = (rule.distance_ties == "share", rule.vote_ties == "nearest", rule.priors == "uniform")
    scratch = (np.full(classes, start) for start in (0.0, 0.0, np.inf, 0.0, 0.0))
    state = given(*scratch, np.zeros(classes, dtype=np.int64))
    (sizes,) = given(np.ascontiguousarray(training.sizes, np.int64))
    winners, levels = (
        np.empty((len(ks), len(found)), np.int16),
        np.empty((len(ks), len(found)), bool),
    )
    shares = np.empty((len(ks), len(found), classes) if detailed else (0, 0, 0))
    step = max(1, _AT_ONCE // max(depth, classes * len(ks) * detailed))
    for start in range(0, len(found), step):
        some, span = found.span(start, start + step), slice(start, start + step)
        distances = np.ascontiguousarray(some.distances)
        labels = training.labels[some.rows].astype(np.int64, order="C")
        near = given(distances, labels)
        parts, overflow = given(
            training.part[span].astype(np.int64), some.overflow.astype(np.int64)
        )
        for own in passes:
            shape = (len(ks[own]), len(some))
            scores = np.zeros((*shape, classes) if detailed else (0, 0, 0))
            out = np.empty(shape, np.int16), np.empty(shape, bool), scores
            weights, turns = given(
                vote_weights(distances, rule, ks[own][-1]), np.array(ks[own], np.int64)
            )
            count_votes(
                (*near, weights, parts, sizes), overflow, turns, (*ways, TOLERANCE), state, out
            )
            winners[own, span], levels[own, span] = out[:2]
            if detailed:
                shares[own, span] = rounded(scores / scores.sum(axis=2, keepdims=True))
    return winners, levels, shares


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

    def votes_of(start: int, stop: int) -> Votes:
        some, own = found.span(start, stop), replace(training, part=training.part[start:stop])
        (winners,), (tied,), (shares,) = tallied(some, own, rule, [k], True)
        step = max(1, _AT_ONCE // found.rows.shape[1])
        for first in range(0, len(some), step):
            tied[first : first + step] |= last_tie(some.span(first, first + step), own.labels, k)[1]
        return Votes(shares, winners.astype(np.int32), tied)

    return in_pieces(len(found), training.sizes.shape[1], votes_of)
