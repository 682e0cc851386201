"""The winners for many k in one pass over the neighbours. `voting.vote` is its slow twin."""

import numpy as np

from knnlab.knn.candidates import Candidate
from knnlab.knn.compiled import compiled
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.ties import TOLERANCE
from knnlab.knn.types import Floats, Ints
from knnlab.knn.voting import Electorate, vote_weights


@compiled
def _elect(
    distances: Floats,
    classes: Ints,
    weights: Floats,
    spill: Ints,
    sizes: Ints,
    parts: Ints,
    ks: Ints,
    share: bool,
    by_nearest: bool,
    by_size: bool,
    tolerance: float,
    winners: Ints,
) -> None:
    """Walk through each query's ties, adding each to the scores.

    Invariant: `leader` wins among the ties added so far. Scores only grow, and the tie rules do
    not depend on k, so only the leader and the classes of the present tie can win next.
    """
    depth, spilt = distances.shape[1], 0
    scores, counts = np.zeros(sizes.shape[1]), np.zeros(sizes.shape[1])
    nearest = np.full(sizes.shape[1], np.inf)
    runners = np.empty(sizes.shape[1] + 1, dtype=np.int64)
    trial = np.empty(sizes.shape[1] + 1)
    for query in range(len(distances)):
        size = sizes[parts[query]]
        first_spilt = spilt
        while spilt < len(spill) and spill[spilt, 0] == query:
            spilt += 1
        start, turn, leader = 0, 0, classes[query, 0]
        while turn < len(ks):
            stop = start + 1
            while share and stop < depth and distances[query, stop] == distances[query, start]:
                stop += 1
            runners[0], field, rivals = leader, 1, np.int64(0)
            for place in range(start, stop + (spilt - first_spilt) * (share and stop == depth)):
                if place < stop:
                    label, number = np.int64(classes[query, place]), np.int64(1)
                else:
                    label, number = spill[first_spilt + place - stop, 1:]
                if counts[label] == 0 and label != leader:
                    runners[field] = label
                    field += 1
                counts[label] += number
                rivals += number
                nearest[label] = min(nearest[label], distances[query, start])

            while True:  # Once for each k that ends in this tie, and last for the whole tie.
                asked = turn < len(ks) and ks[turn] <= stop
                seats = ks[turn] - start if asked else rivals
                vote, top = weights[query, start] * seats / rivals, 0.0
                for i in range(field):
                    label = runners[i]
                    trial[i] = scores[label] + counts[label] * vote / (
                        size[label] if by_size else 1
                    )
                    top = max(top, trial[i])
                winner = -1
                for i in range(field):
                    label = runners[i]
                    if trial[i] < top * (1 - tolerance):
                        continue
                    if winner < 0:
                        better = True
                    elif by_nearest and nearest[label] != nearest[winner]:
                        better = nearest[label] < nearest[winner]
                    elif by_nearest and size[label] != size[winner]:
                        better = size[label] > size[winner]
                    else:
                        better = label < winner
                    winner = label if better else winner
                if asked:
                    winners[turn, query] = winner
                    turn += 1
                if seats == rivals:
                    break
            for i in range(field):
                scores[runners[i]], counts[runners[i]] = trial[i], 0
            start, leader = stop, winner
        for place in range(start):
            scores[classes[query, place]], nearest[classes[query, place]] = 0, np.inf
        for place in range(first_spilt, spilt):
            scores[spill[place, 1]], nearest[spill[place, 1]] = 0, np.inf


def winners(found: Neighbours, voters: Electorate, candidate: Candidate, ks: list[int]) -> Ints:
    """(len(ks), queries): the candidate's predictions with each of the rising `ks`."""
    predicted = np.empty((len(ks), len(found)), dtype=np.int16)
    step = max(1, 2**18 // found.rows.shape[1])
    sizes = voters.sizes.astype(np.int64, copy=False)
    for start in range(0, len(found), step):
        some = found.span(start, start + step)
        block = np.empty((len(ks), len(some)), dtype=np.int16)
        _elect(
            some.distances,
            voters.labels[some.rows].astype(np.int64),
            vote_weights(some.distances, candidate),
            np.ascontiguousarray(some.spill),
            sizes,
            voters.part[start : start + step].astype(np.int64),
            np.array(ks, dtype=np.int64),
            candidate.distance_ties == "share",
            candidate.vote_ties == "nearest",
            candidate.priors == "uniform",
            TOLERANCE,
            block,
        )
        predicted[:, start : start + step] = block
    return predicted
