"""The vote of the neighbours: their weights are summed by class, and the highest sum wins.

The neighbours' ties must be levelled, so that equal distances compare as equal.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Numbers, stack_rows
from knnlab.backend.choice import Backend
from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.weightings import WEIGHTINGS
from knnlab.search.neighbours import Neighbours
from knnlab.search.ties import is_top
from knnlab.targets import vote_kernel
from knnlab.targets.target import TrainingLabels, Votes
from knnlab.targets.weightings import compute_weights

_PYTHON_SECONDS_PER_VOTE = 1.7e-6
_MOST_CLASSES_IN_NUMPY = 30
_FEWEST_STEPS_IN_NUMPY = 500
_FEWEST_VOTES_TO_COMPILE = 500  # Fewer are counted by Python before a kernel could be loaded.
_LEAST_UNANIMOUS_SHARE = 0.2  # Fewer unanimous queries do not repay copying the others.
_MOST_CLASSES_ALWAYS_DENSE = 32
_MOST_DENSE_PROBABILITIES = 2**21
_NEIGHBOURS_AT_ONCE = 2**17  # This must not exceed the search's NEIGHBOURS_IN_MEMORY.
_SMALLEST_ROUNDED = 1e-9  # Smaller probabilities keep all their digits.


@dataclass(frozen=True)
class VoteCounts:
    """The outcome of each query's vote at several values of k.

    `winners` and `is_tied`, which says whether several classes had the top score, are
    (ks, queries). `probabilities` is (ks, queries, classes), or empty if it was not asked for.
    """

    winners: Ints
    is_tied: Bools
    probabilities: Floats

    def set_unanimous(self, queries: Ints, labels: Ints) -> None:
        """Give query `queries[i]` the class `labels[i]`, with probability 1, at every k."""
        self.winners[:, queries] = labels
        self.is_tied[:, queries] = False
        if self.probabilities.size:
            self.probabilities[:, queries, labels] = 1


def estimate_python_seconds(n_queries: int, vote: VoteSpec, ks: list[int]) -> float:
    """Estimate how long `count_votes` takes without numba."""
    return n_queries * _count_steps_per_query(vote, ks) * _PYTHON_SECONDS_PER_VOTE


def _count_steps_per_query(vote: VoteSpec, ks: list[int]) -> int:
    return sum(ks[positions][-1] for positions in _plan_passes(vote, ks)) + len(ks)


def _plan_passes(vote: VoteSpec, ks: list[int]) -> list[slice]:
    """Return the positions in `ks` that each pass serves: all, unless the weights depend on k."""
    if WEIGHTINGS[vote.weights].uses_next_distance:
        return [slice(position, position + 1) for position in range(len(ks))]
    return [slice(None)]


@cache
def _compile_kernel() -> Callable[..., None]:
    from knnlab.backend.numba_kernels import compile_kernel

    return compile_kernel(
        vote_kernel.fill_vote_counts, helpers=vote_kernel.HELPERS, allocates=False
    )


def round_probabilities(probabilities: Floats) -> Floats:
    """Round probabilities so that those equal in exact arithmetic are equal, but never to 0."""
    return np.where(probabilities < _SMALLEST_ROUNDED, probabilities, probabilities.round(14))


def count_votes(
    neighbours: Neighbours,
    training: TrainingLabels,
    vote: VoteSpec,
    ks: list[int],
    with_probabilities: bool,
    backend: Backend,
) -> VoteCounts:
    """Count each query's votes at each of the increasing `ks`."""
    n_queries = len(neighbours)
    n_classes = training.totals.shape[1]
    n_steps = n_queries * _count_steps_per_query(vote, ks)
    n_steps += training.totals.size // 50  # Python must also turn the class sizes into lists.
    is_compiled = backend.compiled and n_steps >= _FEWEST_VOTES_TO_COMPILE
    if (
        is_compiled
        or vote.priors == "uniform"
        or n_classes > _MOST_CLASSES_IN_NUMPY
        or n_steps < _FEWEST_STEPS_IN_NUMPY
    ):
        return _count_by_kernel(neighbours, training, vote, ks, with_probabilities, is_compiled)

    # Python's loops are slow, so they get only the queries that need a tie rule.
    counts = _allocate_counts(len(ks), n_queries, n_classes, with_probabilities)
    step = max(1, _NEIGHBOURS_AT_ONCE // (neighbours.depth * n_classes))
    for start in range(0, n_queries, step):
        chunk = neighbours.take_range(start, start + step)
        rows = slice(start, start + len(chunk))
        scores, has_tie = _sum_votes(chunk, training.y, n_classes, vote, ks)
        counts.winners[:, rows] = scores.argmax(axis=2)
        counts.is_tied[:, rows] = False
        if with_probabilities:
            counts.probabilities[:, rows] = round_probabilities(
                scores / scores.sum(axis=2, keepdims=True)
            )
        tied = np.flatnonzero(has_tie)
        if not len(tied):
            continue
        of_tied = replace(training, split_of_query=training.split_of_query[start + tied])
        by_kernel = _count_by_kernel(chunk.take(tied), of_tied, vote, ks, with_probabilities, False)
        counts.winners[:, start + tied] = by_kernel.winners
        counts.is_tied[:, start + tied] = by_kernel.is_tied
        if with_probabilities:
            counts.probabilities[:, start + tied] = by_kernel.probabilities
    return counts


def _sum_votes(
    neighbours: Neighbours, y: Ints, n_classes: int, vote: VoteSpec, ks: list[int]
) -> tuple[Floats, Bools]:
    """Return the classes' votes (ks, queries, classes), and a mask of the queries with any tie.

    The sums are valid only without a tie. They are taken in the kernel's order, and so round alike.
    """
    distances = neighbours.distances[:, : ks[-1] + 1]
    has_tie = (distances[:, 1:] == distances[:, :-1]).any(axis=1)
    has_tie[neighbours.tie_totals.query] = True
    is_of_class = y[neighbours.indices[:, : ks[-1]]].T[:, :, None] == np.arange(n_classes)
    scores = np.empty((len(ks), len(neighbours), n_classes))
    for positions in _plan_passes(vote, ks):
        pass_ks = np.array(ks[positions])
        weights = compute_weights(neighbours.distances, vote, pass_ks[-1]).T
        scores[positions] = np.cumsum(weights[:, :, None] * is_of_class[: pass_ks[-1]], axis=0)[
            pass_ks - 1
        ]
    return scores, has_tie | (is_top(scores).sum(axis=2) > 1).any(axis=0)


def _count_by_kernel(
    neighbours: Neighbours,
    training: TrainingLabels,
    vote: VoteSpec,
    ks: list[int],
    with_probabilities: bool,
    is_compiled: bool,
) -> VoteCounts:
    """Count the votes under every tie rule, in loops that numba or else Python runs."""
    n_queries = len(neighbours)
    n_classes = training.totals.shape[1]
    kernel = _compile_kernel() if is_compiled else vote_kernel.fill_vote_counts

    def for_kernel(array: Numbers) -> Any:
        """Return an array for numba, or lists for Python, which indexes those faster."""
        return np.ascontiguousarray(array) if is_compiled else array.tolist()

    class_sizes = for_kernel(training.totals)
    tally = vote_kernel.Tally(
        scores=for_kernel(np.zeros(n_classes)),
        rows_in_tie=for_kernel(np.zeros(n_classes)),
        nearest=for_kernel(np.full(n_classes, np.inf)),
        is_contender=for_kernel(np.zeros(n_classes)),
        contenders=for_kernel(np.zeros(n_classes, dtype=np.int64)),
        trial_scores=for_kernel(np.zeros(n_classes)),
    )
    rules = vote_kernel.Rules(
        share_ties=vote.distance_ties == "share",
        prefer_nearest=vote.vote_ties == "nearest",
        divide_by_size=vote.priors == "uniform",
        tolerance=TOLERANCE,
    )
    counts = _allocate_counts(len(ks), n_queries, n_classes, with_probabilities)
    cells_per_query = neighbours.depth
    if with_probabilities:
        cells_per_query = max(cells_per_query, n_classes * len(ks))
    step = max(1, _NEIGHBOURS_AT_ONCE // cells_per_query)
    for start in range(0, n_queries, step):
        chunk = neighbours.take_range(start, start + step)
        labels = training.y[chunk.indices].astype(np.int64)
        rows: slice | Ints = slice(start, start + step)
        is_unanimous = _find_unanimous(chunk, labels, ks[-1])
        if is_unanimous.mean() >= _LEAST_UNANIMOUS_SHARE:
            counts.set_unanimous(start + np.flatnonzero(is_unanimous), labels[is_unanimous, 0])
            contested = np.flatnonzero(~is_unanimous)
            chunk = chunk.take(contested)
            labels = labels[contested]
            rows = start + contested
        ties = chunk.tie_totals
        queries = vote_kernel.Queries(
            distances=for_kernel(chunk.distances),
            labels=for_kernel(labels),
            split=for_kernel(training.split_of_query[rows].astype(np.int64)),
            class_sizes=class_sizes,
            tie_query=for_kernel(ties.query.astype(np.int64)),
            tie_label=for_kernel(ties.column.astype(np.int64)),
            tie_rows=for_kernel(ties.total),
        )
        for positions in _plan_passes(vote, ks):
            pass_ks = ks[positions]
            weights = for_kernel(compute_weights(chunk.distances, vote, pass_ks[-1]))
            out = _allocate_counts(len(pass_ks), len(chunk), n_classes, with_probabilities)
            scores = out.probabilities
            k_values = for_kernel(np.array(pass_ks, dtype=np.int64))
            kernel(queries, weights, k_values, rules, tally, out.winners, out.is_tied, scores)
            counts.winners[positions, rows] = out.winners
            counts.is_tied[positions, rows] = out.is_tied
            if with_probabilities:
                probabilities = scores / scores.sum(axis=2, keepdims=True)
                counts.probabilities[positions, rows] = round_probabilities(probabilities)
    return counts


def _find_unanimous(neighbours: Neighbours, labels: Ints, k: int) -> Bools:
    """Return a mask of the queries whose k nearest have one class, and tie with no further row."""
    is_unanimous: Bools = (labels[:, :k] == labels[:, :1]).all(axis=1)
    if k < neighbours.depth:
        is_unanimous &= neighbours.distances[:, k] > neighbours.distances[:, k - 1]
    is_unanimous[neighbours.tie_totals.query] = False
    return is_unanimous


def _allocate_counts(
    n_ks: int, n_queries: int, n_classes: int, with_probabilities: bool
) -> VoteCounts:
    return VoteCounts(
        winners=np.empty((n_ks, n_queries), dtype=np.int16),
        is_tied=np.empty((n_ks, n_queries), dtype=bool),
        probabilities=np.zeros((n_ks, n_queries, n_classes) if with_probabilities else (0, 0, 0)),
    )


def describe_kth_tie(neighbours: Neighbours, y: Ints, k: int) -> tuple[Floats, Bools]:
    """Describe the rows at each query's k-th distance, which share the votes that are left.

    Return the share of a vote that each of them has, and whether rows of several classes compete
    for fewer votes than there are rows. Both are (queries,).
    """
    distances = neighbours.distances
    labels = y[neighbours.indices]
    kth_distance = distances[:, k - 1 : k]
    in_tie = distances == kth_distance
    n_tied = in_tie.sum(axis=1, dtype=float)
    is_mixed = (in_tie & (labels != labels[:, k - 1 : k])).any(axis=1)

    # The rows past the search's depth belong to this tie if its last listed neighbour does.
    unlisted = neighbours.tie_totals
    belongs = in_tie[unlisted.query, -1]
    queries = unlisted.query[belongs]
    n_tied += np.bincount(queries, unlisted.total[belongs], len(neighbours))
    is_mixed[queries[unlisted.column[belongs] != labels[queries, k - 1]]] = True

    n_votes_left = k - (distances < kth_distance).sum(axis=1)
    return n_votes_left / n_tied, is_mixed & (n_tied > n_votes_left)


def predict_classes(
    neighbours: Neighbours, training: TrainingLabels, vote: VoteSpec, k: int, backend: Backend
) -> Votes:
    """Return each query's probabilities and class, and whether a tie was involved."""

    def predict_range(start: int, stop: int) -> Votes:
        chunk = neighbours.take_range(start, stop)
        labels = replace(training, split_of_query=training.split_of_query[start:stop])
        counts = count_votes(chunk, labels, vote, [k], True, backend)
        tied = counts.is_tied[0]
        step = max(1, _NEIGHBOURS_AT_ONCE // neighbours.depth)
        for first in range(0, len(chunk), step):
            _, is_contested = describe_kth_tie(chunk.take_range(first, first + step), training.y, k)
            tied[first : first + step] |= is_contested
        return Votes(counts.probabilities[0], counts.winners[0].astype(np.int32), tied)

    return predict_in_chunks(len(neighbours), training.totals.shape[1], predict_range)


def predict_in_chunks(
    n_queries: int, n_classes: int, predict_range: Callable[[int, int], Votes]
) -> Votes:
    """Call `predict_range(start, stop)` on the queries, a few at a time if there are many classes.

    Their probabilities are then nearly all 0, and are returned sparse.
    """
    step = _MOST_DENSE_PROBABILITIES // n_classes
    if n_classes <= _MOST_CLASSES_ALWAYS_DENSE or n_queries <= step:
        return predict_range(0, n_queries)
    from knnlab.arrays.sparse import SparseRows

    starts = range(0, n_queries, step)
    chunks = (predict_range(start, min(start + step, n_queries)) for start in starts)
    return concatenate_votes(
        replace(votes, probabilities=SparseRows(votes.probabilities)) for votes in chunks
    )


def concatenate_votes(chunks: Iterable[Votes]) -> Votes:
    """Join the votes of consecutive queries. The probabilities are sparse if any chunk's are."""
    chunks = list(chunks)
    return Votes(
        stack_rows([votes.probabilities for votes in chunks]),
        stack_rows([votes.y_pred for votes in chunks]),
        np.concatenate([votes.tied for votes in chunks]),
    )
