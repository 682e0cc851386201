"""scikit-learn's classifiers on the same splits as the kNN, with its priors and cut-off rule."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.evaluation.predictions import Predictions, concatenate_predictions, ratio
from knnlab.methods.candidates import SelectedModel
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.nested import group_repeats
from knnlab.model_selection.preprocessing import sum_training_labels
from knnlab.model_selection.rival_features import standardize
from knnlab.model_selection.split_scalers import SplitScalers
from knnlab.model_selection.splits import Repeat, Splits
from knnlab.records.testing import RivalDecisionSettings
from knnlab.targets.target import Target, UnmetConstraint, Votes
from knnlab.targets.voting import round_probabilities


@dataclass(frozen=True)
class RivalProbabilities:
    """A rival's `probabilities` for all the test rows, and the `class_sizes` (splits, classes)."""

    FILE_STEM: ClassVar[str] = "probabilities"

    probabilities: Floats
    class_sizes: Floats

    def apply_priors(self, rows: slice, splits: Ints | int, priors: str) -> Floats:
        """Return the probabilities of those test rows, which belong to those splits.

        Under uniform priors, each class is divided by its training rows, as the kNN's votes are.
        """
        probabilities = self.probabilities[rows]
        if priors == "uniform":
            sizes = np.broadcast_to(self.class_sizes[splits], probabilities.shape)
            probabilities = ratio(probabilities, sizes)
        return round_probabilities(probabilities / probabilities.sum(axis=1, keepdims=True))


def fit_rival(
    name: str, data: LabelledData, splits: Splits, scalers: SplitScalers, threads: int
) -> RivalProbabilities:
    """Fit a rival at its default settings to each split, and predict the split's test rows."""
    class_sizes = sum_training_labels(data.target.encode, data.y, splits, kept=None).totals
    of_splits = []
    with ONE_BLAS_THREAD, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        for split, sizes in zip(splits, class_sizes, strict=True):
            probabilities = np.tile(sizes / len(split.train), (len(split.test), 1))
            if np.count_nonzero(sizes) > 1:
                train, test = standardize(
                    data.features[split.train],
                    data.features[split.test],
                    data.types,
                    scalers.get_scaler(split),
                )
                model = _make_estimator(name, threads).fit(
                    train, split.get_labels(data.y)[split.train]
                )
                model.n_jobs = None  # Threads would add up the trees' probabilities in any order.
                probabilities[:, model.classes_] = model.predict_proba(test)
            of_splits.append(probabilities)
    return RivalProbabilities(np.concatenate(of_splits), class_sizes)


def _make_estimator(name: str, threads: int) -> Any:
    if name == "forest":
        return RandomForestClassifier(random_state=0, n_jobs=threads)
    return LogisticRegression()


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
        probabilities = of_test_rows.apply_priors(split.test_span, split.number, priors)
        if cutoff is None:
            y_pred = probabilities.argmax(axis=1)
        else:
            y_pred = target.apply_cutoff(probabilities, cutoff, settings.options).y_pred
        votes.append(Votes(probabilities, y_pred, tied=np.zeros(len(y_pred), dtype=bool)))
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
        probabilities = out_of_fold.apply_priors(repeat.test_span, splits, priors)
        y_true = repeat.get_labels(y)[repeat.test_rows]
        predictions.append(Predictions(y_true, probabilities.argmax(axis=1), probabilities))
    cutoff = target.tune_cutoff(
        concatenate_predictions(predictions), settings.cutoff, settings.options
    )
    if isinstance(cutoff, UnmetConstraint):
        return 0 if settings.cutoff.constrained_rate == "sensitivity" else math.inf
    return cutoff
