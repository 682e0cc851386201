"""One answer from the votes in several spaces."""

from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Floats, Ints, to_dense
from knnlab.search.ties import at_top
from knnlab.voting.vote import Votes, in_pieces, rounded
from knnlab.voting.voters import Voter


def blended(probabilities: list[Floats], weights: list[float], first: Ints) -> Votes:
    """The weighted mean. A tie goes to the `first` space's class if it can, else to the lowest."""
    mean = weights[0] * probabilities[0]
    for own, weight in zip(probabilities[1:], weights[1:], strict=True):
        mean += weight * own
    top = at_top(mean := rounded(mean))
    predicted = np.where(top[np.arange(len(top)), first], first, top.argmax(axis=1))
    return Votes(mean, predicted.astype(np.int32), top.sum(axis=1) > 1)


def blended_votes(votes: list[Votes], weights: list[float]) -> Votes:
    if len(votes) == 1:
        return votes[0]

    def votes_of(start: int, stop: int) -> Votes:
        shares = [to_dense(own.probabilities[start:stop]) for own in votes]
        return blended(shares, weights, votes[0].predicted[start:stop])

    return in_pieces(len(votes[0].predicted), votes[0].probabilities.shape[1], votes_of)


def blended_voters(voters: list[list[Voter]], weights: list[float]) -> list[Voter]:
    """Each row once, the largest share first, with its distance in the first space that has it."""
    if len(voters) == 1:
        return voters[0]
    found: dict[object, Voter] = {}
    for number, (own, weight) in enumerate(zip(voters, weights, strict=True)):
        for voter in own:
            key = (number, voter.label) if voter.row is None else voter.row
            old = found.get(key, replace(voter, share=0))
            found[key] = replace(old, share=old.share + weight * voter.share)
    return sorted(found.values(), key=lambda voter: -voter.share)
