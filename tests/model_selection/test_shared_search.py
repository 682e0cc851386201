"""Neighbours that are derived from one search are exactly those of separate searches."""

from dataclasses import replace

import numpy as np
import pytest

from helpers import blobs, comparable, performed, write_table
from knnlab.arrays.column_types import ColumnTypes
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import DistanceSpec
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.preprocessing import PreprocessingCache
from knnlab.model_selection.split_search import SplitSearch, make_search_of_every_row
from knnlab.model_selection.splits import Splits
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import Neighbours
from knnlab.targets.make import make_target

N_ROWS = 240
DEPTH = 6


def make_rows(kind, random):
    if kind == "tied":
        return random.randint(3, size=(N_ROWS, 5)).astype(float)
    if kind == "duplicates":
        return random.randn(8, 12)[random.randint(8, size=N_ROWS)]
    if kind == "near ties":  # Chains of distances, each within the tolerance of the next.
        return random.randint(4, size=(N_ROWS, 5)) * (
            1 + 6e-10 * random.randint(6, size=(N_ROWS, 1))
        )
    return random.randn(N_ROWS, 12).astype(np.float32)


@pytest.mark.parametrize("kind", ["distinct", "tied", "duplicates", "near ties"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "hamming", "dtw"])
@pytest.mark.parametrize("shared_depth", [12, 30, N_ROWS])
def test_derived_neighbours_are_identical(kind, metric, shared_depth, monkeypatch):
    random = np.random.RandomState(0)
    rows = make_rows(kind, random)
    types = replace(ColumnTypes.for_numbers(rows.shape[1]), n_channels=int(metric == "dtw"))
    target = make_target("classification", ["a", "b", "c"])
    data = LabelledData(rows, types, random.randint(3, size=N_ROWS), target, np.arange(N_ROWS))
    folds = [random.randint(-1, 9, size=N_ROWS) for _ in range(2)]
    splits = Splits.build(folds, [data.y, random.permutation(data.y)])
    windows = [0.1, 0.5] if metric == "dtw" else []
    distance = DistanceSpec(metric=metric, window=max(windows, default=None))
    backend = Backend()
    fitted = PreprocessingCache(data, splits, [distance], backend).fit(distance)
    separate = SplitSearch(fitted, DEPTH, backend, windows=windows)
    expected = separate.search_all()

    every_row = make_search_of_every_row(data, distance, shared_depth, backend, windows)
    shared = Neighbours.concatenate(list(every_row.iter_unlevelled_chunks(range(N_ROWS))))
    if shared_depth == N_ROWS:
        monkeypatch.delattr(NeighbourIndex, "search")
    derived = replace(separate, shared=shared).search_all()
    assert np.array_equal(derived.indices, expected.indices)
    assert np.array_equal(derived.distances, expected.distances)
    for name, totals in vars(expected.tie_totals).items():
        assert np.array_equal(getattr(derived.tie_totals, name), totals)


@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("metric", ["cosine", "dtw"])
@pytest.mark.slow
def test_nested_cv_over_a_learning_curve_shares_one_search(metric, monkeypatch, clean_run):
    rows, labels = blobs(400, features=10, spread=3)
    settings = {"data.path": write_table("t.csv", rows.round(), labels), "model.metric": metric}
    settings |= {"model.scaling": "none", "split.method": "kfold", "split.folds": 3}
    settings |= {"data.label": "label", "ablation.across": {"split.train_size": [0.2, 0.7]}}
    monkeypatch.setenv("KNNLAB_SHARD_SECONDS", "0.0001")
    assert performed(settings)["neighbours"] == 1 + 2  # The shared search, and each size's folds.
    monkeypatch.setattr("knnlab.records.splitting._LEAST_GAIN_FROM_SHARING", 1e9)
    separate = clean_run(settings)
    for name, content in comparable("results/t").items():
        assert content == separate[name] or name.endswith("summary.json")
