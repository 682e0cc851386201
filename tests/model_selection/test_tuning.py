"""Cross-validation in memory: any splits, fitted transforms, and the compiled sweep."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import reference
from helpers import blobs
from knnlab import KnnlabError
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import REGRESSION_KEYS, CandidateGrid, DistanceSpec, VoteSpec
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection import split_scalers
from knnlab.model_selection.split_scalers import fit_split_scalers
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.tuning import tune
from knnlab.targets import voting
from labelled import make_labelled_data


def reference_accuracy(data, splits, candidate):
    """Return the mean over the repeats of each one's pooled accuracy."""
    accuracies = []
    for repeat in splits.repeats:
        is_right = []
        for split in repeat:
            labels = split.get_labels(data.y)[split.train].tolist()
            train, test = reference.scaled(
                data.features[split.train], data.features[split.test], "zscore"
            )
            for query, label in zip(test, data.y[split.test], strict=True):
                _, winner, _ = reference.vote(
                    train,
                    labels,
                    query,
                    candidate.k,
                    **{
                        key: value
                        for key, value in vars(candidate.vote).items()
                        if key not in REGRESSION_KEYS
                    },
                )
                is_right.append(winner == label)
        accuracies.append(np.mean(is_right))
    return np.mean(accuracies)


def make_splits(kind, labels):
    random = np.random.RandomState(1)
    n_rows = len(labels)
    if kind == "folds":  # Of unequal sizes, so that each split has its own priors.
        return Splits.build(random.choice([1, 2, 3, 4], (1, n_rows), p=[0.4, 0.3, 0.2, 0.1]))
    orders = [random.permutation(n_rows) for _ in range(3)]
    if kind == "overlapping subsamples":
        return Splits.build([[(order[:25], order[25:45]) for order in orders]])
    noisy_labels = []
    for order in orders:
        is_flipped = (random.rand(n_rows) < 0.3) & np.isin(np.arange(n_rows), order[:40])
        noisy_labels.append(np.where(is_flipped, (labels + 1) % 3, labels))
    return Splits.build([[(order[:40], order[40:])] for order in orders], noisy_labels)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kind", ["folds", "overlapping subsamples", "noisy labels"])
def test_the_sweep_equals_separate_fits(kind, compiled, monkeypatch):
    monkeypatch.setattr(voting, "_FEWEST_VOTES_TO_COMPILE", 0)
    rows, labels = blobs(60, 2, spread=1.5)
    data = make_labelled_data(rows.round(), labels)  # Many distances tie.
    splits = make_splits(kind, data.y)
    votes = [[VoteSpec(priors="uniform")], [VoteSpec(weights="inverse")]]
    grid = CandidateGrid([1, 2, 5], [DistanceSpec(scaling="zscore")], votes)
    result = tune(data, splits, grid, SelectionSettings(), Backend(compiled=compiled))
    expected = [reference_accuracy(data, splits, candidate) for candidate in result.candidates]
    assert result.scores.mean == pytest.approx(expected)


def test_leave_one_out_fits_a_transform_in_each_split_without_its_test_row():
    data = make_labelled_data(*blobs(30, 4, spread=2))
    grid = CandidateGrid([1], [DistanceSpec(transform="pca", dimensions=2)], [[VoteSpec()]])
    splits = Splits.build([np.arange(1, 31)])
    (mean,) = tune(data, splits, grid, SelectionSettings(), Backend()).scores.mean
    peer = make_pipeline(PCA(2), KNeighborsClassifier(1))
    assert mean == pytest.approx(
        cross_val_score(peer, data.features, data.y, cv=LeaveOneOut()).mean()
    )


def test_leave_one_out_with_missing_numbers_is_refused_past_its_limit(monkeypatch):
    monkeypatch.setattr(split_scalers, "MOST_SEPARATE_SPLITS", 11)
    data = make_labelled_data(*blobs(12))
    splits = Splits.build([np.arange(1, 13)])
    fit_split_scalers(data, splits, "zscore")
    data.features[3, 1] = np.nan
    with pytest.raises(KnnlabError, match="the limit is 11"):
        fit_split_scalers(data, splits, "zscore")
