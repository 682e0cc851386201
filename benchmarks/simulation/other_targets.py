"""Simulated studies of a regression, and of several labels.

The label depends on a hidden point of the plane. The base and the variant each see that point
through noise of their own, so they are equally good, and any verdict is a false alarm.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import RandomState
from scipy.spatial import KDTree

from benchmarks.simulation.study import Design, Judgement
from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.constants import LEVEL
from knnlab.evaluation import significance, smooth_scores
from knnlab.evaluation.predictions import Predictions
from knnlab.evaluation.scoring import score
from knnlab.methods.scores import SCORES
from knnlab.model_selection.testing import collect_predictions
from knnlab.targets.make import make_target
from knnlab.targets.target import Votes

_FRESH_ROWS = 6000
_ROWS_IN_GROUP = 10
_NUMBER_SCORES = ("rmse", "mae", "r2")
_LABEL_SCORES = (
    *("hamming_loss", "micro_f1", "macro_f1", "subset_accuracy"),
    "label_ranking_average_precision",
)
_NOISES = {
    "normal": lambda random, n: random.standard_normal(n),
    "skewed": lambda random, n: random.exponential(size=n),
    "lognormal": lambda random, n: random.lognormal(size=n) / 2,
    "t(3)": lambda random, n: random.standard_t(3, n) / 1.5,
}


@dataclass(frozen=True)
class TargetScenario:
    """A study of `n_rows` rows. The `label` is a kind of error, or a number of labels.

    The variant's features have `variant_noise` times the base's noise.
    """

    label: str | int
    n_rows: int
    design: Design = field(default_factory=Design)
    is_grouped: bool = False
    k: int = 7
    variant_noise: float = 1

    @property
    def scores(self) -> tuple[str, ...]:
        """The scores whose statistics are judged."""
        return _NUMBER_SCORES if isinstance(self.label, str) else _LABEL_SCORES

    def draw(self, n_rows: int, random: RandomState) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the base's and the variant's features, and the numbers or the indicators."""
        hidden = random.standard_normal((n_rows, 2))
        shift = np.zeros(n_rows)
        if self.is_grouped:  # A group's rows lie close together, and share much of their error.
            first_rows = np.arange(n_rows) // _ROWS_IN_GROUP * _ROWS_IN_GROUP
            hidden = 0.9 * hidden[first_rows] + 0.4 * hidden
            shift = random.standard_normal(n_rows)[first_rows]
        features = [
            hidden + 0.3 * factor * random.standard_normal(hidden.shape)
            for factor in (1, self.variant_noise)
        ]
        if isinstance(self.label, str):
            signal = 2 * np.sin(hidden[:, 0]) + hidden[:, 1]
            return features, signal + shift + _NOISES[self.label](random, n_rows)
        angles = 2.4 * np.arange(self.label)
        thresholds = np.linspace(0, 2, self.label)  # From half of the rows down to 4%.
        signal = hidden @ [np.cos(angles), np.sin(angles)] + shift[:, None] / 2
        return features, signal + random.standard_normal(signal.shape) / 2 > thresholds


def predict_by_mean(train: np.ndarray, y: np.ndarray, queries: np.ndarray, k: int) -> Votes:
    """Return the mean of the k nearest rows' numbers, or of their indicators."""
    means = y[KDTree(train).query(queries, range(1, k + 1))[1]].mean(axis=1)
    untied = np.zeros(len(queries), dtype=bool)
    if y.ndim == 1:
        return Votes(np.empty((len(queries), 0)), means, untied)
    return Votes(means, means > 0.5, untied)


def judge_study(scenario: TargetScenario, seed: int) -> list[Judgement | None]:
    """Simulate one study, and judge the statistics of each of the scenario's scores."""
    random = RandomState(seed)
    features, y = scenario.draw(scenario.n_rows, random)
    if y.ndim == 1:
        target, codes = make_target("regression", []), y
    else:
        sets, codes = find_distinct_sets(y)
        target = make_target("multilabel", list(map(str, range(y.shape[1]))), sets)
    groups = np.arange(len(y)) // _ROWS_IN_GROUP if scenario.is_grouped else None
    splits = scenario.design.split(target.get_strata(codes), groups, seed)
    base, variant = (
        collect_predictions(
            splits,
            codes,
            target,
            [predict_by_mean(X[s.train], y[s.train], X[s.test], scenario.k) for s in splits],
        )
        for X in features
    )

    # The truth is the score of the fitted models on fresh rows, of which each takes a share.
    (fresh, _), y_fresh = scenario.draw(_FRESH_ROWS * (3 if scenario.is_grouped else 1), random)
    shares = np.array_split(fresh, len(splits))
    votes = [
        predict_by_mean(features[0][split.train], y[split.train], share, scenario.k)
        for split, share in zip(splits, shares, strict=True)
    ]
    truth = Predictions(
        y_fresh,
        np.concatenate([each.y_pred for each in votes]),
        np.concatenate([each.probabilities for each in votes]),
    )

    test_groups = None if groups is None else groups[base.row]
    judgements: list[Judgement | None] = []
    for name in scenario.scores:
        if smooth_scores.find_obstacle(base, name, test_groups):
            judgements.append(None)
            continue
        true_score = score(name, truth)
        low, high = smooth_scores.compute_interval(base, name, test_groups)
        test = significance.compare(base, variant, name, test_groups)
        direction = "better" if SCORES[name].sign * test.difference > 0 else "worse"
        verdict = direction if test.p < LEVEL else "not different"
        error = base.mean(name) - true_score
        judgements.append(Judgement(low <= true_score <= high, high - low, error, verdict))
    return judgements
