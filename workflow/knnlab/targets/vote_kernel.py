"""The inner loop of the vote, which serves many values of k in one pass over the neighbours.

Short work runs these functions as Python, on lists. Long work has numba compile the very same
functions, on arrays. They therefore index one axis at a time. They must not create arrays, since
they are compiled without reference counting.

The neighbours are visited a tie at a time. A class that has had a vote is a *contender*. Where k
ends inside a tie, the tie's rows share the votes that are left.
"""

import math
from typing import Any, NamedTuple

Sequence = Any  # A list or an array.


class Queries(NamedTuple):
    """The neighbours' `distances` and `labels` (queries, depth), and each query's `split`.

    `class_sizes` is (splits, classes). The last three fields describe the ties that run past the
    depth, sorted by query: `tie_rows` further rows of `tie_query` have the class `tie_label`.
    """

    distances: Sequence
    labels: Sequence
    split: Sequence
    class_sizes: Sequence
    tie_query: Sequence
    tie_label: Sequence
    tie_rows: Sequence


class Rules(NamedTuple):
    """The tie rules and the priors. Scores within a relative `tolerance` are equal."""

    share_ties: bool
    prefer_nearest: bool
    divide_by_size: bool
    tolerance: float


class Tally(NamedTuple):
    """Working memory for one query, which is reset after each.

    Indexed by class are the `scores` from earlier ties, the `rows_in_tie` now being counted, the
    distance of the `nearest` row, and `is_contender`. Indexed by contender are the `contenders`'
    classes, and their `trial_scores` with the present tie added.
    """

    scores: Sequence
    rows_in_tie: Sequence
    nearest: Sequence
    is_contender: Sequence
    contenders: Sequence
    trial_scores: Sequence


def _add_rows(label: int, n_rows: float, distance: float, n_contenders: int, tally: Tally) -> int:
    """Add rows of one class to the present tie, and return the new number of contenders."""
    tally.rows_in_tie[label] += n_rows
    tally.nearest[label] = min(tally.nearest[label], distance)
    if not tally.is_contender[label]:
        tally.is_contender[label] = 1.0
        tally.contenders[n_contenders] = label
        n_contenders += 1
    return n_contenders


def _try_scores(
    vote: float, sizes: Sequence, rules: Rules, n_contenders: int, tally: Tally
) -> float:
    """Set the trial scores, with `vote` for each row of the present tie. Return the highest."""
    top = 0.0
    for i in range(n_contenders):
        label = tally.contenders[i]
        divisor = sizes[label] if rules.divide_by_size else 1.0
        tally.trial_scores[i] = tally.scores[label] + tally.rows_in_tie[label] * vote / divisor
        top = max(top, tally.trial_scores[i])
    return top


def _choose_winner(
    top: float, sizes: Sequence, rules: Rules, n_contenders: int, tally: Tally
) -> tuple[int, int]:
    """Return the winning class, and how many contenders have the `top` trial score."""
    lowest_equal = top * (1 - rules.tolerance)
    winner = -1
    n_at_top = 0
    for i in range(n_contenders):
        if tally.trial_scores[i] < lowest_equal:
            continue
        label = tally.contenders[i]
        n_at_top += 1
        if winner < 0:
            winner = label
        elif rules.prefer_nearest and tally.nearest[label] != tally.nearest[winner]:
            winner = label if tally.nearest[label] < tally.nearest[winner] else winner
        elif rules.prefer_nearest and sizes[label] != sizes[winner]:
            winner = label if sizes[label] > sizes[winner] else winner
        else:
            winner = min(label, winner)
    return winner, n_at_top


def _close_tie(winner: int, keep_all: bool, n_contenders: int, tally: Tally) -> int:
    """Make the trial scores final, and return the number of classes that stay contenders.

    Unless `keep_all`, that is the winner alone: scores only grow and the tie rules do not depend
    on k, so no class can overtake it without a new vote, which makes it a contender again.
    """
    for i in range(n_contenders):
        label = tally.contenders[i]
        tally.scores[label] = tally.trial_scores[i]
        tally.rows_in_tie[label] = 0.0
        tally.is_contender[label] = 1.0 if keep_all or label == winner else 0.0
    if keep_all:
        return n_contenders
    tally.contenders[0] = winner
    return 1


def _forget_class(label: int, tally: Tally) -> None:
    tally.scores[label] = 0.0
    tally.nearest[label] = math.inf
    tally.is_contender[label] = 0.0


def fill_vote_counts(
    queries: Queries,
    weights: Sequence,
    ks: Sequence,
    rules: Rules,
    tally: Tally,
    winners: Any,
    is_tied: Any,
    class_scores: Any,
) -> None:
    """Count the votes at each of the increasing `ks`, given the `weights` (queries, largest k).

    The results go to `winners` and `is_tied` (ks, queries), and to `class_scores` (ks, queries,
    classes) unless that is empty.
    """
    wants_scores = len(class_scores) > 0
    unlisted_stop = 0
    for query in range(len(queries.distances)):
        distances = queries.distances[query]
        labels = queries.labels[query]
        sizes = queries.class_sizes[queries.split[query]]
        depth = len(distances)
        unlisted_start = unlisted_stop
        while unlisted_stop < len(queries.tie_query) and queries.tie_query[unlisted_stop] == query:
            unlisted_stop += 1

        start = 0  # The present tie is the neighbours start:stop.
        next_k = 0  # The position in `ks` of the next k to decide.
        n_contenders = 0
        while next_k < len(ks):
            distance = distances[start]
            weight = weights[query][start]
            stop = start + 1
            while rules.share_ties and stop < depth and distances[stop] == distance:
                stop += 1
            for position in range(start, stop):
                n_contenders = _add_rows(labels[position], 1.0, distance, n_contenders, tally)
            n_tied = stop - start

            if wants_scores and n_tied == 1 and ks[next_k] > stop:
                # No k ends here and every class stays a contender, so nothing need be decided.
                label = labels[start]
                tally.scores[label] += weight / (sizes[label] if rules.divide_by_size else 1.0)
                tally.rows_in_tie[label] = 0.0
                start = stop
                continue
            if rules.share_ties and stop == depth:
                for entry in range(unlisted_start, unlisted_stop):
                    label = queries.tie_label[entry]
                    n_rows = queries.tie_rows[entry]
                    n_contenders = _add_rows(label, n_rows, distance, n_contenders, tally)
                    n_tied += int(n_rows)

            # Decide once for each k that ends in this tie, and last with a whole vote for each row.
            n_votes = 0
            winner = 0
            while n_votes < n_tied:
                k_ends_here = next_k < len(ks) and ks[next_k] <= stop
                n_votes = ks[next_k] - start if k_ends_here else n_tied
                top = _try_scores(weight * n_votes / n_tied, sizes, rules, n_contenders, tally)
                winner, n_at_top = _choose_winner(top, sizes, rules, n_contenders, tally)
                if k_ends_here:
                    winners[next_k, query] = winner
                    is_tied[next_k, query] = n_at_top > 1
                    if wants_scores:
                        for i in range(n_contenders):
                            class_scores[next_k, query, tally.contenders[i]] = tally.trial_scores[i]
                    next_k += 1
            n_contenders = _close_tie(winner, wants_scores, n_contenders, tally)
            start = stop

        for position in range(start):
            _forget_class(labels[position], tally)
        for entry in range(unlisted_start, unlisted_stop):
            _forget_class(queries.tie_label[entry], tally)


HELPERS = (_add_rows, _try_scores, _choose_winner, _close_tie, _forget_class)
