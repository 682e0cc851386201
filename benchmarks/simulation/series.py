"""Simulated studies of rows in time order, whose features and errors are autocorrelated.

As in `other_targets`, the base and the variant see one hidden point through equal noise.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import RandomState
from scipy.signal import lfilter

from benchmarks.simulation.other_targets import predict_by_mean
from benchmarks.simulation.study import Judgement
from knnlab.constants import LEVEL
from knnlab.evaluation import significance
from knnlab.evaluation.blocks import assign_blocks
from knnlab.evaluation.comparison import TestResults
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.evaluation.training_variance import Tuning
from knnlab.methods.selection import ScoringOptions
from knnlab.model_selection.splitters import make_forward_test_splits
from knnlab.model_selection.testing import collect_predictions
from knnlab.model_selection.time_splits import Timeline
from knnlab.records.splitting import Gap, SplitSettings
from knnlab.targets.make import make_target
from knnlab.targets.target import Votes

_FRESH_ROWS = 6000
_K = 7


@dataclass(frozen=True)
class SeriesScenario:
    """A study of `n_rows` rows, in which each value has that `correlation` with the one before."""

    task: str
    n_rows: int
    correlation: float
    method: str = "stratified"

    @property
    def scores(self) -> tuple[str, ...]:
        """The scores whose statistics are judged."""
        return ("rmse", "mae") if self.task == "regression" else ("accuracy", "balanced_accuracy")

    def draw(self, n_rows: int, random: RandomState) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the base's and the variant's features, and the labels."""
        shocks = random.standard_normal((n_rows, 7))
        shocks[1:] *= np.sqrt(1 - self.correlation**2)  # Every row then has a variance of 1.
        series = lfilter([1], [1, -self.correlation], shocks, axis=0)
        hidden, base_noise, variant_noise, error = np.split(series, [2, 4, 6], axis=1)
        y = hidden.sum(axis=1) + error[:, 0]
        features = [hidden + 0.5 * base_noise, hidden + 0.5 * variant_noise]
        return features, y if self.task == "regression" else (y > 0).astype(int)

    def predict(self, train: np.ndarray, y: np.ndarray, queries: np.ndarray) -> Votes:
        """Return the predictions of a plain kNN."""
        votes = predict_by_mean(train, y, queries, _K)
        if self.task == "regression":
            return votes
        shares = np.column_stack([1 - votes.y_pred, votes.y_pred])
        return Votes(shares, shares.argmax(axis=1), votes.tied)


def judge_study(scenario: SeriesScenario, seed: int) -> list[Judgement | None]:
    """Simulate one study, and judge the statistics of each of the scenario's scores."""
    random = RandomState(seed)
    features, y = scenario.draw(scenario.n_rows, random)
    target = make_target(scenario.task, ["0", "1"])
    times = np.arange(len(y), dtype=float)
    settings = SplitSettings(scenario.method)
    splits = make_forward_test_splits(Timeline(times, Gap()), times < 0, settings)
    base, variant = (
        collect_predictions(
            splits, y, target, [scenario.predict(X[s.train], y[s.train], X[s.test]) for s in splits]
        )
        for X in features
    )
    base, blocks = assign_blocks(base, times)
    results = TestResults(base, [], target.count_classes(y), blocks, ScoringOptions(), Tuning())

    # The truth is the fitted models' score in the long run, which independent rows give as well.
    (fresh, _), y_fresh = replace(scenario, correlation=0).draw(_FRESH_ROWS, random)
    y_pred = [
        scenario.predict(features[0][split.train], y[split.train], share).y_pred
        for split, share in zip(splits, np.array_split(fresh, len(splits)), strict=True)
    ]
    truth = Predictions(y_fresh, np.concatenate(y_pred))

    judgements: list[Judgement | None] = []
    for name in scenario.scores:
        if results.find_obstacle(name):
            judgements.append(None)
            continue
        low, high = results.compute_interval(name)
        true_score = score(name, truth)
        is_different = significance.compare(base, variant, name, blocks).p < LEVEL
        verdict = "better" if is_different else "not different"  # Either direction is an alarm.
        error = base.mean(name) - true_score
        judgements.append(Judgement(low <= true_score <= high, high - low, error, verdict))
    return judgements
