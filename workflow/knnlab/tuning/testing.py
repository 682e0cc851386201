"""Answering each outer part's test rows with its choice."""

from collections.abc import Callable, Sequence

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.evaluation.outcomes import Outcomes
from knnlab.preprocess.space import Space
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.choice import Choice
from knnlab.tuning.classifier import decided
from knnlab.tuning.parts import Part, Parts
from knnlab.tuning.sweep import OutOfFold
from knnlab.voting.blend import blended_voters
from knnlab.voting.vote import TrainingLabels, Votes, joined, vote
from knnlab.voting.voters import Voter, voters

Search = Callable[[Space], OutOfFold]  # Of all the outer parts, in that space.


def outcomes_of(parts: Parts, labels: Ints, votes: Sequence[Votes]) -> Outcomes:
    """From each part's votes."""
    listed, together = list(parts), joined(votes)
    return Outcomes(
        split=np.repeat(np.arange(len(listed)), [len(part.held) for part in listed]),
        row=(rows := np.concatenate([part.held for part in listed])),
        actual=labels[rows],
        **vars(together),
        commonest=np.array([np.bincount(p.labels(labels)[p.train]).argmax() for p in listed]),
        train_rows=np.array([len(labels) - len(part.held) for part in listed]),
        fitted_rows=np.array([len(part.train) for part in listed]),
        flipped_rows=np.array([np.count_nonzero(part.labels(labels) != labels) for part in listed]),
        repeat=parts.repeats,
    )


def votes_of(
    parts: Parts, chosen: list[Choice], search: Search, positive: int | None
) -> list[Votes]:
    """Each part's. Each search is asked for once."""
    wanted: dict[Space, list[tuple[Part, Candidate]]] = {}
    for part, choice in zip(parts, chosen, strict=True):
        for pick in choice.shares:
            wanted.setdefault(pick.space, []).append((part, pick))
    votes = {}
    for space, pairs in wanted.items():
        own = search(space)
        for part, pick in pairs:
            found, sizes = own.found.span(part.start, part.stop), own.sizes[part.number]
            training = TrainingLabels.single(part.labels(own.labels), sizes, len(found))
            votes[part.number, pick] = vote(found, training, pick.rule, pick.k)
    return [
        decided([votes[number, pick] for pick in choice.shares], choice, positive)
        for number, choice in enumerate(chosen)
    ]


def voters_of(
    places: list[int], parts: list[Part], chosen: list[Choice], search: Search
) -> list[list[Voter]]:
    """For the held-out rows at those `places`, each with its part and that part's choice."""
    cast = {}
    for space in dict.fromkeys(pick.space for choice in chosen for pick in choice.picks):
        own = search(space)
        for place, part, choice in zip(places, parts, chosen, strict=True):
            for pick in (pick for pick in choice.shares if pick.space == space):
                found, sizes = own.found.span(place, place + 1), own.sizes[part.number]
                cast[place, pick] = voters(found, part.labels(own.labels), sizes, pick.rule, pick.k)
    return [
        blended_voters([cast[place, pick] for pick in own.shares], list(own.shares.values()))
        for place, own in zip(places, chosen, strict=True)
    ]
