"""A plain kNN that tunes itself. It has no scaling or tie rules, and so fits in a millisecond."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.cutoff import tune_cutoff
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.methods.selection import CutoffRule, ScoringOptions

N_FOLDS = 5
TWO_CLASSES = ScoringOptions(positive=1, false_negative=10, false_positive=1)


@dataclass(frozen=True)
class FittedKNN:
    """A kNN with its training rows, its k and, for two classes, its cut-off."""

    tree: KDTree
    labels: Ints
    k: int
    cutoff: float | None

    def predict(self, queries: Floats) -> tuple[Ints, Floats]:
        """Return the predicted classes, and with a cut-off the probabilities (rows, 2)."""
        _, indices = self.tree.query(queries, range(1, self.k + 1))
        if self.cutoff is None:
            return _vote(self.labels[indices]), np.empty((len(queries), 0))
        probabilities = _estimate_probabilities(self.labels[indices])
        return (probabilities[:, 1] >= self.cutoff).astype(int), probabilities


@dataclass(frozen=True)
class PlainKNN:
    """A kNN that chooses among `ks` by cross-validation.

    Without a `cutoff`, the majority decides and accuracy chooses k. With one there are two
    classes, and the ROC AUC chooses k. The cut-off is then either the training rows' share of the
    second class, or learnt by a rule from the out-of-fold probabilities.
    """

    ks: tuple[int, ...] = (5,)
    cutoff: CutoffRule | Literal["base rate"] | None = None

    @property
    def options(self) -> ScoringOptions:
        """The positive class and the costs by which its predictions are scored."""
        return ScoringOptions() if self.cutoff is None else TWO_CLASSES

    @property
    def cutoff_rule(self) -> CutoffRule | None:
        """The rule that learns its cut-off, if there is one."""
        return self.cutoff if isinstance(self.cutoff, CutoffRule) else None

    def fit(self, features: Floats, labels: Ints, groups: Ints | None) -> FittedKNN:
        """Choose k and the cut-off from these training rows."""
        k = self.ks[0]
        cutoff = labels.mean() + 1e-9 if self.cutoff == "base rate" else None
        if len(self.ks) > 1 or self.cutoff_rule:
            neighbour_labels = _search_out_of_fold(features, labels, groups, max(self.ks))
            candidates = [self._predict(neighbour_labels[:, :k], labels) for k in self.ks]
            score_name = "accuracy" if self.cutoff is None else "roc_auc"
            scores = [score(score_name, candidate, self.options) for candidate in candidates]
            best = int(np.argmax(scores))
            k = self.ks[best]
            if self.cutoff_rule:
                # Where no cut-off reaches the minimum sensitivity, every row is predicted positive.
                cutoff = tune_cutoff(candidates[best], self.cutoff_rule, self.options) or 0.0
        return FittedKNN(KDTree(features), labels, k, cutoff)

    def _predict(self, neighbour_labels: Ints, labels: Ints) -> Predictions:
        if self.cutoff is None:
            return Predictions(labels, _vote(neighbour_labels))
        probabilities = _estimate_probabilities(neighbour_labels)
        return Predictions(labels, probabilities.argmax(axis=1), probabilities)


def _search_out_of_fold(features: Floats, labels: Ints, groups: Ints | None, depth: int) -> Ints:
    """Return the labels (rows, depth) of each row's nearest neighbours in the other folds."""
    if groups is None:
        folds = np.argsort(np.argsort(labels, kind="stable")) % N_FOLDS
    else:
        folds = np.unique(groups, return_inverse=True)[1] % N_FOLDS
    neighbour_labels = np.empty((len(labels), depth), dtype=int)
    for fold in np.unique(folds):
        train = folds != fold
        _, indices = KDTree(features[train]).query(features[~train], range(1, depth + 1))
        neighbour_labels[~train] = labels[train][indices]
    return neighbour_labels


def _vote(neighbour_labels: Ints) -> Ints:
    """Return each row's most frequent label. Of equally frequent ones, the nearest wins."""
    rows = np.arange(len(neighbour_labels))
    cells = rows[:, None] * (neighbour_labels.max() + 1) + neighbour_labels
    votes = np.bincount(cells.ravel())[cells]
    return neighbour_labels[rows, votes.argmax(axis=1)]


def _estimate_probabilities(neighbour_labels: Ints) -> Floats:
    positive_share = neighbour_labels.mean(axis=1)
    return np.column_stack([1 - positive_share, positive_share])
