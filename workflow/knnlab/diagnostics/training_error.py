"""The training error beside the validation error at each k, from the out-of-fold neighbours."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.choice import Backend
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import measure_errors, score
from knnlab.methods.candidates import SelectedModel, VoteSpec
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.candidate_scores import apply_cutoff
from knnlab.model_selection.split_search import SplitNeighbours
from knnlab.model_selection.splits import Repeat
from knnlab.search.neighbours import Neighbours

ERROR_SCORES = {"regression": "rmse", "multilabel": "hamming_loss"}  # Classes have an error rate.
# The curves are only drawn, so a sample of the rows and of the values of k is enough.
_MOST_ROWS = 2000
_MOST_KS = 32
_USUAL_KS = range(1, 22, 2)  # The default values of `model.k`.


@dataclass(frozen=True)
class ErrorCurves:
    """For each of the `ks`, the error of an unweighted vote in `training` and in `validation`."""

    FILE_STEM: ClassVar[str] = "errors"

    ks: Ints
    training: Floats
    validation: Floats


def measure_error_curves(
    neighbours: SplitNeighbours,
    repeat: Repeat,
    ks: list[int],
    model: SelectedModel,
    selection: SelectionSettings,
    backend: Backend,
) -> ErrorCurves:
    """Measure both errors on a sample of one CV repeat's rows, at the usual ks and some of `ks`.

    The neighbours have equal weights, but the `model`'s priors and cut-off decide the vote.
    For the training error, each row joins its fold's training rows, and so votes for itself.
    """
    largest_k = min(neighbours.neighbours.depth, int(neighbours.training.n_rows.min()))
    k_step = math.ceil(len(ks) / _MOST_KS)
    spaced_ks = ks[::-k_step]  # Counted from the end, to include the largest.
    ks = sorted({k for k in (*_USUAL_KS, *spaced_ks) if k <= largest_k})
    positions = _sample_by_label(repeat.get_labels(neighbours.y)[repeat.test_rows])
    rows = repeat.test_rows[positions]
    without_self, training = neighbours.take_repeat(repeat, positions)
    with_self = replace(
        without_self,
        distances=np.column_stack([np.zeros(len(rows)), without_self.distances]),
        indices=np.column_stack([rows, without_self.indices]),
    )

    target = neighbours.target
    vote = VoteSpec(priors=model.first.vote.priors)
    cutoff = model.cutoff

    def measure_error(nearest: Neighbours) -> Floats:
        for_each_k = target.predict_for_each_k(
            nearest, training, training.y[rows], [vote], ks, cutoff is not None, backend
        )
        if cutoff is not None:
            for_each_k = (apply_cutoff(target, each, cutoff, selection) for each in for_each_k)
        return np.array(list(map(_measure_error, for_each_k)))

    return ErrorCurves(np.array(ks), measure_error(with_self), measure_error(without_self))


def _sample_by_label(labels: Numbers) -> Ints:
    """Return the rising positions of a sample in which each label keeps its share of the rows."""
    step = math.ceil(len(labels) / _MOST_ROWS)
    return np.sort(np.argsort(labels, kind="stable")[step // 2 :: step])


def _measure_error(predictions: Predictions) -> float:
    if predictions.task == "classification":
        return float(measure_errors(predictions).mean())
    return score(ERROR_SCORES[predictions.task], predictions)
