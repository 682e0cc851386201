"""Cross-validation in memory: any parts, fitted transforms, and the compiled sweep."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import reference
from helpers import blobs
from knnlab import KnnlabError
from knnlab.arrays.duplicates import factorize_rows
from knnlab.methods.candidates import Candidate
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection import split_scalers
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.split_scalers import fit_scalers
from knnlab.model_selection.splits import Folds, Listed
from knnlab.model_selection.tuning import cross_validate
from knnlab.targets import voting as voting


def labelled(rows, labels):
    labels = np.unique(labels, return_inverse=True)[1]
    levels = np.zeros(rows.shape[1], int)
    return LabelledData(rows, levels, labels, labels.max() + 1, factorize_rows(rows)[1])


def reference_accuracy(data, parts, candidate):
    right = []
    for part in parts:
        labels = part.labels(data.labels)[part.train].tolist()
        train, held = reference.scaled(
            data.features[part.train], data.features[part.held], "zscore"
        )
        right += [
            reference.vote(train, labels, query, candidate.k, **vars(candidate.rule))[1] == actual
            for query, actual in zip(held, data.labels[part.held], strict=True)
        ]
    return np.mean(right)


def some_parts(kind, labels):
    random, rows = np.random.RandomState(1), np.arange(len(labels))
    if kind == "folds":  # Of unequal sizes, so that each part has its own priors.
        return Folds(random.choice([1, 2, 3, 4], (1, len(rows)), p=[0.4, 0.3, 0.2, 0.1]))
    draws = [random.permutation(rows) for _ in range(3)]
    if kind == "overlapping subsamples":
        return Listed((draw[:25], draw[25:45]) for draw in draws)
    flipped = [np.where(random.rand(len(rows)) < 0.3, (labels + 1) % 3, labels) for _ in draws]
    return Listed((draw[:40], draw[40:], own) for draw, own in zip(draws, flipped, strict=True))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("kind", ["folds", "overlapping subsamples", "flipped labels"])
def test_the_sweep_equals_separate_fits(kind, compiled, monkeypatch):
    monkeypatch.setattr(voting, "_is_worth_compiling", lambda steps: compiled)
    rows, labels = blobs(60, 2, spread=1.5)
    data = labelled(rows.round(), labels)  # Many distances tie.
    parts = some_parts(kind, data.labels)
    candidates = [
        Candidate(k, weights, "zscore", priors=priors)
        for k in (1, 2, 5)
        for weights, priors in [("uniform", "uniform"), ("inverse", "data")]
    ]
    mean, *_ = cross_validate(data, parts, candidates, SelectionSettings(), 1)
    assert mean == pytest.approx([reference_accuracy(data, parts, own) for own in candidates])


def test_leave_one_out_fits_a_transform_in_each_part_without_its_held_out_row():
    data = labelled(*blobs(30, 4, spread=2))
    candidate = Candidate(1, transform="pca", dimensions=2)
    (mean,), *_ = cross_validate(
        data, Folds(np.arange(1, 31)[None]), [candidate], SelectionSettings(), 1
    )
    peer = make_pipeline(PCA(2), KNeighborsClassifier(1))
    assert mean == pytest.approx(
        cross_val_score(peer, data.features, data.labels, cv=LeaveOneOut()).mean()
    )


def test_leave_one_out_with_missing_numbers_is_refused_past_its_limit(monkeypatch):
    monkeypatch.setattr(split_scalers, "MOST_SEPARATE_PARTS", 11)
    data, parts = labelled(*blobs(12)), Folds(np.arange(1, 13)[None])
    fit_scalers(data, parts, "zscore")
    data.features[3, 1] = np.nan
    with pytest.raises(KnnlabError, match="the limit is 11"):
        fit_scalers(data, parts, "zscore")
