"""Cross-validation in memory: any parts, fitted transforms, and the compiled sweep."""

import numpy as np
import pytest

import reference
from helpers import blobs
from knnlab import KnnlabError
from knnlab.common.twins import distinct_rows
from knnlab.preprocess.space import Space
from knnlab.search.engine import SearchOptions
from knnlab.tuning import part_scalers
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.held_out import PartSearch
from knnlab.tuning.part_scalers import LabelledRows, fit_scalers
from knnlab.tuning.parts import Folds, Listed
from knnlab.tuning.tune import cross_validate
from knnlab.voting import vote as voting


def labelled(rows, labels):
    labels = np.unique(labels, return_inverse=True)[1]
    levels = np.zeros(rows.shape[1], int)
    return LabelledRows(rows, levels, labels, labels.max() + 1, distinct_rows(rows)[1])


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
    mean, _ = cross_validate(data, parts, candidates, "accuracy", 1)
    assert mean == pytest.approx([reference_accuracy(data, parts, own) for own in candidates])


def test_leave_one_out_fits_a_transform_in_each_part_without_its_held_out_row():
    data, seen = labelled(*blobs(12)), []

    def first_column(rows, labels):
        seen.append((rows.copy(), labels))
        return lambda others: others[:, :1].copy()

    parts, space = Folds(np.arange(1, 13)[None]), Space(transform=first_column)
    search = PartSearch(data, parts, space, fit_scalers(data, parts, "none"), SearchOptions())
    found = search.neighbours(None, 1, range(12))
    for row, (rows, labels) in zip(range(12), seen, strict=True):
        assert np.array_equal(rows, np.delete(data.features, row, axis=0))
        assert np.array_equal(labels, np.delete(data.labels, row))
    apart = np.abs(data.features[:, :1] - data.features[:, 0]) + 99 * np.eye(12)
    assert np.array_equal(found.rows[:, 0], apart.argmin(axis=1))


def test_leave_one_out_with_missing_numbers_is_refused_past_its_limit(monkeypatch):
    monkeypatch.setattr(part_scalers, "MOST_SEPARATE_PARTS", 11)
    data, parts = labelled(*blobs(12)), Folds(np.arange(1, 13)[None])
    fit_scalers(data, parts, "zscore")
    data.features[3, 1] = np.nan
    with pytest.raises(KnnlabError, match="the limit is 11"):
        fit_scalers(data, parts, "zscore")
