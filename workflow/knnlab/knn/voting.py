"""From neighbours to classes. The neighbours' ties must be levelled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.knn.candidates import Candidate
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.ties import TOLERANCE, at_top
from knnlab.knn.types import Bools, Floats, Ints, Numbers


def uniform(distances: Floats) -> Floats:
    return np.ones_like(distances)


def inverse(distances: Floats) -> Floats:
    """Relative to the nearest, which cannot overflow, and leaves only it a vote if it is at 0."""
    return np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)


def inverse_square(distances: Floats) -> Floats:
    return np.square(inverse(distances))


WEIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "uniform": uniform,
    "inverse": inverse,
    "inverse_square": inverse_square,
}


@dataclass(frozen=True)
class Electorate:
    """The rows' `labels`, each part's class `sizes` (parts, classes), and each query's `part`."""

    labels: Ints
    sizes: Ints
    part: Ints

    @classmethod
    def single(cls, labels: Ints, sizes: Ints, queries: int) -> "Electorate":
        return cls(labels, sizes[None], np.zeros(queries, dtype=np.int64))

    def span(self, start: int, stop: int) -> "Electorate":
        return Electorate(self.labels, self.sizes, self.part[start:stop])


@dataclass(frozen=True)
class Votes:
    """`probabilities` is (queries, classes); the others are (queries,)."""

    probabilities: Floats
    predicted: Ints
    tied: Bools


@dataclass(frozen=True)
class Ballots:
    """Every neighbour's `weight` in the vote, before priors, with its `query`, class and distance.

    The listed neighbours come first, query by query, then one ballot for each entry of the spill.
    `split` (queries,) says where rows of several classes had to compete for the last votes.
    """

    query: Ints
    label: Ints
    distance: Floats
    weight: Floats
    split: Bools


def vote_weights(distances: Floats, candidate: Candidate) -> Floats:
    """What a whole vote at each distance (queries, depth) is worth."""
    weights = WEIGHTS[candidate.weights](distances)
    if candidate.max_distance is not None:
        reach = np.maximum(candidate.max_distance * (1 + TOLERANCE), distances[:, :1])
        weights[distances > reach] = 0
    return weights


def ballots(found: Neighbours, labels: Ints, candidate: Candidate) -> Ballots:
    k, distances, classes = candidate.k, found.distances, labels[found.rows]
    count, depth = distances.shape
    nearer, last = distances < distances[:, k - 1 : k], distances == distances[:, k - 1 : k]
    spill_query, spill_class, spill_count = found.spill.T
    spill_count = spill_count * last[spill_query, -1]
    rivals = last.sum(axis=1) + np.bincount(spill_query, spill_count, count)
    seats = k - nearer.sum(axis=1)

    mixed = (last & (classes != classes[:, k - 1 : k])).any(axis=1)
    mixed[spill_query[(spill_count > 0) & (spill_class != classes[spill_query, k - 1])]] = True

    weights = vote_weights(distances, candidate)
    if candidate.distance_ties == "first":
        weights[:, k:] = 0
        spill_weights = np.zeros(len(spill_query))
    else:
        weights *= nearer + last * (seats / rivals)[:, None]
        spill_weights = spill_count * weights[spill_query, -1]
    return Ballots(
        np.concatenate([np.repeat(np.arange(count), depth), spill_query]),
        np.concatenate([classes.ravel(), spill_class]),
        np.concatenate([distances.ravel(), distances[spill_query, -1]]),
        np.concatenate([weights.ravel(), spill_weights]),
        mixed & (rivals > seats),
    )


def _vote(found: Neighbours, voters: Electorate, candidate: Candidate) -> Votes:
    cast = ballots(found, voters.labels, candidate)
    sizes = voters.sizes[voters.part]
    cell = cast.query * sizes.shape[1] + cast.label
    scores: Numbers = np.bincount(cell, cast.weight, sizes.size).reshape(sizes.shape)
    if candidate.priors == "uniform":
        scores = scores / np.maximum(sizes, 1)
    best = at_top(scores)
    level = best.sum(axis=1) > 1
    if candidate.vote_ties == "nearest" and level.any():
        counted = level[cast.query] & (cast.weight > 0) & best.ravel()[cell]
        nearest = np.full(sizes.size, np.inf)
        np.minimum.at(nearest, cell[counted], cast.distance[counted])
        for penalty in (nearest.reshape(sizes.shape), -sizes):
            best &= penalty == np.where(best, penalty, np.inf).min(axis=1, keepdims=True)
    return Votes(
        scores / scores.sum(axis=1, keepdims=True), best.argmax(axis=1), level | cast.split
    )


def vote(found: Neighbours, voters: Electorate, candidate: Candidate) -> Votes:
    count, classes = len(found), voters.sizes.shape[1]
    votes = Votes(np.empty((count, classes)), np.empty(count, np.int32), np.empty(count, bool))
    step = max(1, 2**16 // max(classes, found.rows.shape[1]))
    for start in range(0, count, step):
        stop = start + step
        some = _vote(found.span(start, stop), voters.span(start, stop), candidate)
        # Rounded, so that probabilities that are equal in exact arithmetic rank as equal.
        votes.probabilities[start:stop] = some.probabilities.round(14)
        votes.predicted[start:stop], votes.tied[start:stop] = some.predicted, some.tied
    return votes
