"""Conformal sets and intervals at a level of 90%: their coverage in simulation, and MAPIE's."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_diabetes, load_digits, make_classification, make_friedman1
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.measure import Usage, format_row, measure_seconds
from knnlab import KNNClassifier, KNNRegressor

LEVEL = 0.9
N_STUDIES = 200
N_TEST_ROWS = 1000
N_FEATURES = 5
N_CLASSES = 4
K = 15


@dataclass(frozen=True)
class Scenario:
    """A study of `n_rows` in groups of `group_size`, whose rows share much of their noise."""

    is_regression: bool
    n_rows: int
    group_size: int = 1
    parameters: dict[str, Any] = field(default_factory=dict)


_WIDE_GRID = {"k": range(1, 26), "metric": ["euclidean", "manhattan", "chebyshev", "cosine"]}
SCENARIOS = {
    "classes, 60 rows": Scenario(False, 60),
    "classes, 300 rows": Scenario(False, 300),
    "classes, 100 rows, 200 candidates": Scenario(False, 100, parameters=_WIDE_GRID),
    "classes, 100 rows, auto": Scenario(False, 100, parameters={"preset": "auto"}),
    "classes, 30 groups of 10": Scenario(False, 300, group_size=10),
    "classes, 200 rows, each class": Scenario(False, 200, parameters={"coverage_per_class": True}),
    "numbers, 60 rows": Scenario(True, 60),
    "numbers, 100 rows, 200 candidates": Scenario(True, 100, parameters=_WIDE_GRID),
    "numbers, 100 rows, auto": Scenario(True, 100, parameters={"preset": "auto"}),
    "numbers, 30 groups of 10": Scenario(True, 300, group_size=10),
}


def _draw_rows(
    scenario: Scenario, n_rows: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, their labels and their groups."""
    groups = np.arange(n_rows) // scenario.group_size

    def draw(n_columns: int) -> np.ndarray:
        shared = random.normal(size=(n_rows, n_columns))[groups]
        return 0.9 * shared + 0.4 * random.normal(size=(n_rows, n_columns))

    rows = draw(N_FEATURES)
    if scenario.is_regression:
        noise = (0.3 + 0.5 * np.abs(rows[:, 1])) * draw(1)[:, 0]
        return rows, 2 * np.sin(rows[:, 0]) + noise, groups
    return rows, (rows[:, :N_CLASSES] + 0.5 * draw(N_CLASSES)).argmax(axis=1), groups


def _measure_sets(sets: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    return sets[np.arange(len(y)), y].mean(), sets.sum(axis=1).mean()


def _measure_intervals(bounds: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    low, high = bounds.T
    return ((low <= y) & (y <= high)).mean(), (high - low).mean()


def simulate(scenario: Scenario, n_studies: int) -> tuple[float, float]:
    """Return the mean coverage and size on new rows, of models that were each tuned on a sample."""
    outcomes = []
    for seed in range(n_studies):
        random = np.random.default_rng(seed)
        rows, y, groups = _draw_rows(scenario, scenario.n_rows, random)
        test_rows, test_y, _ = _draw_rows(scenario, N_TEST_ROWS, random)
        estimator = KNNRegressor if scenario.is_regression else KNNClassifier
        model = estimator(coverage=LEVEL, n_jobs=1, **scenario.parameters)
        with warnings.catch_warnings(action="ignore"):
            model.fit(rows, y, groups if scenario.group_size > 1 else None)
            if scenario.is_regression:
                outcomes.append(_measure_intervals(model.predict_interval(test_rows), test_y))
            else:
                outcomes.append(_measure_sets(model.predict_set(test_rows), test_y))
    coverage, size = np.mean(outcomes, axis=0)
    return coverage, size


def _time_one_thread(call: Callable[[], object]) -> Usage:
    """Return a call's processor time on one thread, which other programs barely change."""
    with threadpool_limits(1):
        start = time.process_time()
        call()
        return Usage(time.process_time() - start)


def _compare_with_mapie(name: str, load: Callable[[], Any], is_regression: bool) -> str:
    """Compare on five folds of the same z-scored kNN, from fitting to the test rows' sets."""
    from mapie.classification import CrossConformalClassifier
    from mapie.regression import CrossConformalRegressor

    rows, test_rows, y, test_y = train_test_split(*load(), test_size=0.3, random_state=0)
    keys = {"weights": "uniform", "scaling": "zscore", "coverage": LEVEL, "n_jobs": 1}

    def run_ours() -> np.ndarray:
        if is_regression:
            return KNNRegressor(K, **keys).fit(rows, y).predict_interval(test_rows)
        return KNNClassifier(K, **keys).fit(rows, y).predict_set(test_rows)

    def run_mapie() -> np.ndarray:
        knn = (KNeighborsRegressor if is_regression else KNeighborsClassifier)(K)
        wrapper = CrossConformalRegressor if is_regression else CrossConformalClassifier
        model = wrapper(make_pipeline(StandardScaler(), knn), confidence_level=LEVEL, cv=5)
        model.fit_conformalize(rows, y)
        predict = model.predict_interval if is_regression else model.predict_set
        return predict(test_rows)[1][..., 0]

    measure = _measure_intervals if is_regression else _measure_sets
    ours, theirs = (measure(run(), test_y) for run in (run_ours, run_mapie))
    seconds = measure_seconds(
        {"ours": partial(_time_one_thread, run_ours), "mapie": partial(_time_one_thread, run_mapie)}
    )
    measured = (
        f"coverage {ours[0]:.1%}, size {ours[1]:.3g}, {seconds['ours']:.3f} s; MAPIE "
        f"{theirs[0]:.1%}, {theirs[1]:.3g}, {seconds['mapie']:.3f} s"
    )
    return format_row(name, measured, seconds["mapie"] / seconds["ours"], "x")


def make_rows() -> Iterator[str]:
    """Yield the table's lines."""
    many_classes = partial(make_classification, 20_000, 20, n_informative=8, n_classes=10)
    data_sets = [
        ("digits", partial(load_digits, return_X_y=True), False),
        ("20,000 x 20, 10 classes", partial(many_classes, random_state=0), False),
        ("diabetes", partial(load_diabetes, return_X_y=True), True),
        ("Friedman, 10,000 x 10", partial(make_friedman1, 10_000, noise=1, random_state=0), True),
    ]
    for name, load, is_regression in data_sets:
        yield _compare_with_mapie(name, load, is_regression)
    for name, scenario in SCENARIOS.items():
        coverage, size = simulate(scenario, N_STUDIES)
        yield format_row(f"coverage: {name}", f"mean size {size:.2f}", 100 * coverage, "%")
