"""Answering each outer part's test rows with the candidate that it chose."""

from collections.abc import Iterable

import numpy as np

from knnlab.evaluation.outcomes import Outcomes
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.parts import Parts
from knnlab.tuning.sweep import OutOfFold
from knnlab.voting.vote import TrainingLabels, vote


def outcomes_of(parts: Parts, chosen: list[Candidate], searches: Iterable[OutOfFold]) -> Outcomes:
    """`searches` gives for each part the search of all parts in its candidate's space."""
    listed, votes, actual, commonest, others = list(parts), [], [], [], []
    for part, candidate, search in zip(listed, chosen, searches, strict=True):
        labels, found = part.labels(search.labels), search.found.span(part.start, part.stop)
        training = TrainingLabels.single(labels, search.sizes[part.number], len(found))
        votes.append(vote(found, training, candidate.rule, candidate.k))
        actual.append(search.labels[part.held])
        commonest.append(np.bincount(labels[part.train]).argmax())
        others.append(len(labels) - len(part.held))
    return Outcomes(
        split=np.repeat(np.arange(len(listed)), [len(part.held) for part in listed]),
        row=np.concatenate([part.held for part in listed]),
        actual=np.concatenate(actual),
        predicted=np.concatenate([some.predicted for some in votes]),
        tied=np.concatenate([some.tied for some in votes]),
        probabilities=np.concatenate([some.probabilities for some in votes]),
        commonest=np.array(commonest),
        train_rows=np.array(others),
        repeat=parts.repeats,
    )
