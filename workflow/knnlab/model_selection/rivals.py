"""scikit-learn's models on the same splits as the kNN, with its priors and cut-off rule."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from knnlab.arrays.types import Floats, Ints, Matrix, stack_rows
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.evaluation.predictions import Predictions, concatenate_predictions, ratio
from knnlab.methods.candidates import SelectedModel
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.nested import group_repeats
from knnlab.model_selection.preprocessing import sum_training_labels
from knnlab.model_selection.rival_features import standardize
from knnlab.model_selection.rival_models import fit_and_predict
from knnlab.model_selection.split_scalers import SplitScalers
from knnlab.model_selection.splits import Repeat, Splits
from knnlab.records.testing import RivalDecisionSettings
from knnlab.targets.labels import LabelSetTarget
from knnlab.targets.target import Target, UnmetConstraint, Votes
from knnlab.targets.voting import round_probabilities


@dataclass(frozen=True)
class RivalProbabilities:
    """A rival's `probabilities` for all the test rows, and the `class_sizes` (splits, classes).

    In a regression, the probabilities are the predicted numbers.
    """

    FILE_STEM: ClassVar[str] = "probabilities"

    probabilities: Matrix
    class_sizes: Floats

    def predict(self, rows: slice, splits: Ints | int, priors: str, target: Target) -> Votes:
        """Return the predictions for those test rows, which belong to those splits.

        Under uniform priors, each class is divided by its training rows, as the kNN's votes are.
        """
        probabilities = self.probabilities[rows]
        untied = np.zeros(probabilities.shape[0], dtype=bool)
        if target.task == "regression":
            return Votes(np.empty((len(untied), 0)), probabilities, untied)
        if isinstance(target, LabelSetTarget):
            return target.decide(probabilities)
        if priors == "uniform":
            sizes = np.broadcast_to(self.class_sizes[splits], probabilities.shape)
            probabilities = ratio(probabilities, sizes)
        shares = round_probabilities(probabilities / probabilities.sum(axis=1, keepdims=True))
        return Votes(shares, shares.argmax(axis=1), untied)


def fit_rival(
    name: str, data: LabelledData, splits: Splits, scalers: SplitScalers, threads: int
) -> RivalProbabilities:
    """Fit a rival at its default settings to each split, and predict the split's test rows."""
    totals = sum_training_labels(data.target.encode, data.y, splits, kept=None).totals
    of_splits = []
    with ONE_BLAS_THREAD, threadpool_limits(threads, "openmp"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        for split in splits:
            train, test = standardize(
                data.features[split.train],
                data.features[split.test],
                data.types,
                scalers.get_scaler(split),
            )
            y = split.get_labels(data.y)[split.train]
            of_splits.append(fit_and_predict(name, data.target, train, y, test, threads))
    return RivalProbabilities(stack_rows(of_splits), totals)


def decide_for_rival(
    of_test_rows: RivalProbabilities,
    test_splits: Splits,
    out_of_fold: tuple[RivalProbabilities, Splits] | None,
    knn_models: list[SelectedModel],
    y: Ints,
    target: Target,
    settings: RivalDecisionSettings,
) -> list[Votes]:
    """Turn a rival's probabilities into each split's predictions, as that split's kNN would.

    If the cut-off is tuned, the rival tunes its own on its `out_of_fold` probabilities.
    """
    votes = []
    for split, knn in zip(test_splits, knn_models, strict=True):
        priors = knn.first.vote.priors
        cutoff = knn.cutoff
        if out_of_fold:
            cv_probabilities, cv_splits = out_of_fold
            repeats = group_repeats(cv_splits, len(knn_models))[split.number]
            cutoff = _tune_cutoff(cv_probabilities, repeats, priors, y, target, settings)
        of_split = of_test_rows.predict(split.test_span, split.number, priors, target)
        if cutoff is not None:
            decided = target.apply_cutoff(of_split.probabilities, cutoff, settings.options)
            of_split = replace(of_split, y_pred=decided.y_pred)
        votes.append(of_split)
    return votes


def _tune_cutoff(
    out_of_fold: RivalProbabilities,
    repeats: list[Repeat],
    priors: str,
    y: Ints,
    target: Target,
    settings: RivalDecisionSettings,
) -> float:
    """Tune a rival's cut-off. If none meets the constraint, it predicts one class for all rows."""
    assert settings.cutoff
    predictions = []
    for repeat in repeats:
        splits = repeat.first_split + repeat.fold_of_row
        votes = out_of_fold.predict(repeat.test_span, splits, priors, target)
        y_true = target.decode(repeat.get_labels(y)[repeat.test_rows])
        predictions.append(Predictions(y_true, votes.y_pred, votes.probabilities))
    cutoff = target.tune_cutoff(
        concatenate_predictions(predictions), settings.cutoff, settings.options
    )
    if isinstance(cutoff, UnmetConstraint):
        return 0 if settings.cutoff.constrained_rate == "sensitivity" else math.inf
    return cutoff
