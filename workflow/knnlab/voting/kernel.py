"""Class scores and the decision, for many k in one pass over each query's neighbours.

This is the only vote. Short work runs it as Python, on lists; long work has numba compile the very
same functions. They therefore index one axis at a time, and allocate nothing.
"""

import math
from typing import Any

Sequence = Any  # A list, or an array.


def _add_tie(
    labels: Sequence, start: int, stop: int, distance: float, field: int, state: Any
) -> int:
    """Count the neighbours `start:stop` by class, and enter new classes among the `field`."""
    _, counts, nearest, entered, _, contenders = state
    added = 0
    for place in range(start, stop):
        label = labels[place]
        counts[label] += 1
        nearest[label] = min(nearest[label], distance)
        if not entered[label]:
            entered[label], contenders[field + added] = 1.0, label
            added += 1
    return field + added


def _score(vote: float, sizes: Sequence, by_size: bool, field: int, state: Any) -> float:
    """Each contender's score if the present tie's rows each have that `vote`. Returns the top."""
    scores, counts, _, _, trial, contenders = state
    top = 0.0
    for i in range(field):
        label = contenders[i]
        trial[i] = scores[label] + counts[label] * vote / (sizes[label] if by_size else 1)
        top = max(top, trial[i])
    return top


def _decide(least: float, sizes: Sequence, by_nearest: bool, field: int, state: Any) -> Any:
    """The winner among the contenders whose score is at `least` that, and how many they are."""
    _, _, nearest, _, trial, contenders = state
    winner, level = -1, 0
    for i in range(field):
        label = contenders[i]
        if trial[i] < least:
            continue
        level += 1
        if winner < 0:
            winner = label
        elif by_nearest and nearest[label] != nearest[winner]:
            winner = label if nearest[label] < nearest[winner] else winner
        elif by_nearest and sizes[label] != sizes[winner]:
            winner = label if sizes[label] > sizes[winner] else winner
        else:
            winner = min(label, winner)
    return winner, level


def count_votes(
    queries: Any, overflow: Sequence, ks: Sequence, rule: Any, state: Any, out: Any
) -> None:
    """Fill `out`: the winners and whether scores were level (ks, queries), and the class scores.

    The scores are (ks, queries, classes), or empty if they are not wanted. Then only the leader
    stays a contender from tie to tie: scores only grow and the tie rules do not depend on k, so no
    class can overtake it without a new vote. `state` has an entry for each class, and is left as
    it was found.
    """
    all_distances, all_labels, all_weights, parts, all_sizes = queries
    share, by_nearest, by_size, tolerance = rule
    scores, counts, nearest, entered, trial, contenders = state
    winners, levels, class_scores = out
    is_detailed, extra_stop = len(class_scores) > 0, 0
    for query in range(len(all_distances)):
        distances, labels, sizes = all_distances[query], all_labels[query], all_sizes[parts[query]]
        extra_start, depth = extra_stop, len(distances)
        while extra_stop < len(overflow) and overflow[extra_stop][0] == query:
            extra_stop += 1
        start = turn = field = 0
        while turn < len(ks):
            stop = start + 1
            while share and stop < depth and distances[stop] == distances[start]:
                stop += 1
            field = _add_tie(labels, start, stop, distances[start], field, state)
            rivals = stop - start
            if is_detailed and rivals == 1 and ks[turn] > stop:  # Nothing is decided here.
                label = labels[start]
                scores[label] += all_weights[query][start] / (sizes[label] if by_size else 1)
                counts[label], start = 0.0, stop
                continue
            for place in range(extra_start, extra_stop if share and stop == depth else extra_start):
                entry = overflow[place]
                field = _add_tie(entry, 1, 2, distances[start], field, state)
                counts[entry[1]] += entry[2] - 1
                rivals += entry[2]

            seats = winner = 0
            while seats < rivals:  # Once for each k that ends in this tie, and last for all of it.
                is_asked = turn < len(ks) and ks[turn] <= stop
                seats = ks[turn] - start if is_asked else rivals
                vote = all_weights[query][start] * seats / rivals
                top = _score(vote, sizes, by_size, field, state)
                winner, level = _decide(top * (1 - tolerance), sizes, by_nearest, field, state)
                if is_asked:
                    winners[turn, query], levels[turn, query] = winner, level > 1
                    for i in range(field if is_detailed else 0):
                        class_scores[turn, query, contenders[i]] = trial[i]
                    turn += 1
            for i in range(field):
                label = contenders[i]
                scores[label], counts[label] = trial[i], 0.0
                entered[label] = 1.0 if is_detailed or label == winner else 0.0
            if not is_detailed:
                contenders[0], field = winner, 1
            start = stop
        for place in range(start + extra_stop - extra_start):
            label = labels[place] if place < start else overflow[extra_start + place - start][1]
            scores[label], nearest[label], entered[label] = 0.0, math.inf, 0.0


HELPERS = (_add_tie, _score, _decide)
