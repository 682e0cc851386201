"""Other classifiers on the same parts, with the kNN's priors and cut-off rule."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from knnlab.common.blas import ONE_BLAS_THREAD
from knnlab.common.types import Floats, Ints, Matrix, is_sparse
from knnlab.evaluation.answers import Answers, pooled, ratio
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.cutoff import flagged
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Draw, Parts
from knnlab.voting.vote import Votes, rounded

_LARGEST = 1e30


@dataclass(frozen=True)
class Guesses:
    """A rival's `probabilities` (held, classes), and its parts' class `sizes` (parts, classes)."""

    probabilities: Floats
    sizes: Ints

    def shares(self, rows: slice, parts: Ints | int, priors: str) -> Floats:
        """Under uniform priors, each class is divided by its training rows, as its votes are."""
        own = self.probabilities[rows]
        own = ratio(own, self.sizes[parts] + 0 * own) if priors == "uniform" else own
        return rounded(own / own.sum(axis=1, keepdims=True))


def _model(name: str, threads: int) -> Any:
    forest = RandomForestClassifier(random_state=0, n_jobs=threads)
    return {"logistic": LogisticRegression(), "forest": forest}[name]


def _fit_for_rivals(rows: Matrix) -> Matrix:
    """A forest takes only what float32 can hold, and only 32-bit indices."""
    values = rows.data if is_sparse(rows) else rows
    values.clip(-_LARGEST, _LARGEST, out=values)
    if is_sparse(rows):
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def guesses(
    name: str, data: LabelledRows, parts: Parts, scalers: PartScalers, threads: int
) -> Guesses:
    """scikit-learn's model at its defaults, on scaled numbers and 0/1 columns for categories."""
    pieces, sizes = [], []
    with ONE_BLAS_THREAD, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        for part in parts:
            scaler, labels = scalers.of(part), part.labels(data.labels)[part.train]
            train, held = (
                _fit_for_rivals(scaler.for_search(data.features[own], data.levels, "chebyshev", 1))
                for own in (part.train, part.held)
            )
            sizes.append(np.bincount(labels, minlength=data.classes))
            pieces.append(np.tile(sizes[-1] / len(labels), (len(held), 1)))
            if np.count_nonzero(sizes[-1]) > 1:
                model = _model(name, threads).fit(train, labels)
                model.n_jobs = None  # Threads would add up the trees in any order.
                pieces[-1][:, model.classes_] = model.predict_proba(held)
    return Guesses(np.concatenate(pieces), np.array(sizes))


def cutoff_of(
    inner: Guesses, draws: list[Draw], labels: Ints, priors: str, criteria: Criteria
) -> float:
    """From its own out-of-fold answers. A demand that they cannot meet flags every row, or none."""
    assert criteria.cutoff
    answers = []
    for draw in draws:
        shares = inner.shares(
            slice(draw.start, draw.stop), draw.first_part + draw.held_folds, priors
        )
        answers.append(Answers(draw.known_labels(labels)[draw.held], shares.argmax(axis=1), shares))
    if (found := criteria.cutoff.learn(pooled(answers), criteria.aim)) is not None:
        return found
    return 0 if criteria.cutoff.demanded == "sensitivity" else np.inf


def votes_of(shares: Floats, cutoff: float | None, positive: int | None) -> Votes:
    has_cutoff = cutoff is not None and positive is not None
    predicted = flagged(shares, cutoff or 0, positive or 0) if has_cutoff else shares.argmax(axis=1)
    return Votes(shares, predicted, np.zeros(len(shares), dtype=bool))
