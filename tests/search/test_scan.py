"""The scan's error bounds hold, and its guesses change no result."""

import numpy as np
import pytest

from knnlab.search.dense.choice import FilterOverrides
from knnlab.search.dense.inputs import DividedRows, FilterInputs
from knnlab.search.norms import NORMS
from knnlab.search.scan import ScanFilter
from knnlab.search.scan import filter as scan_filter
from knnlab.search.scan.packing import PackedRows, PackingFormat
from knnlab.search.scan.row_kernels import RowPlacement
from search.cases import DATA, list_paths, search


@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize("kind", ["plain", "heavy tails", "grid", "mostly zero", "mixed scales"])
def test_the_bound_on_rounding_holds_for_every_pair(kind, precision):
    random = np.random.RandomState(6)
    for features in (1, 5, 300):
        rows = DATA[kind](random, random.randn(60, features)) / 1e5
        packed = PackedRows(60, 1, PackingFormat(features, 2, precision))
        packed.fill(
            0, DividedRows(rows), np.arange(60), RowPlacement(np.zeros(features), np.ones(features))
        )
        rounded = packed.values[:, :features] * packed.units[:, None].astype(float)
        error = packed.compute_errors()
        assert (np.abs(rounded @ rounded.T - rows @ rows.T) <= error + error[:, None]).all()


@pytest.mark.parametrize("log_odds", [scan_filter._GUESS_LOG_ODDS, 1e-3])
def test_a_guessed_limit_seldom_fails_and_changes_no_result(log_odds, monkeypatch):
    monkeypatch.setattr(scan_filter, "_GUESS_LOG_ODDS", log_odds)
    random = np.random.RandomState(0)
    train, queries = np.round(random.randn(3000, 14), 1), random.randn(300, 14)
    inputs = FilterInputs(DividedRows(train), queries, NORMS["euclidean"], 64, 10.0)
    first = ScanFilter(inputs, "float32", FilterOverrides(groups_per_tile=7)).shortlist(
        inputs, np.arange(300)
    )
    assert first.is_resolved.all() if log_odds > 1 else first.is_resolved.mean() < 0.5
    exact = search(train, queries, 64, "euclidean", filters=())
    for path in list_paths("euclidean"):
        neighbours = search(train, queries, 64, "euclidean", filters=path, groups_per_tile=7)
        np.testing.assert_array_equal(neighbours.indices, exact.indices)
