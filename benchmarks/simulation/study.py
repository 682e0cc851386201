"""One simulated study: split the rows, test a base and a variant, and judge the statistics."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import RandomState

from benchmarks.simulation.classifier import FittedKNN, PlainKNN
from benchmarks.simulation.populations import Population
from knnlab.arrays.types import Floats, Ints
from knnlab.constants import LEVEL
from knnlab.evaluation import intervals, significance
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.training_variance import Tuning, resample_cutoff
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.splitters import make_test_splits
from knnlab.model_selection.subsampling import subsample_and_flip
from knnlab.model_selection.testing import collect_predictions
from knnlab.records.splitting import SplitSettings, Subsampling
from knnlab.targets.classes import ClassTarget
from knnlab.targets.target import Votes


@dataclass(frozen=True)
class Design:
    """How a study splits its rows. The fields are the config's `split` keys."""

    method: str = "stratified"
    repeats: int = 1
    test_ratio: float = 0.3
    train_size: float | None = None
    label_noise: float = 0

    def split(self, labels: Ints, groups: Ints | None, seed: int) -> Splits:
        """Make the train/test splits. There are 5 folds, or one for each group if that is fewer."""
        n_folds = 5 if groups is None else min(5, len(np.unique(groups)))
        settings = SplitSettings(self.method, self.test_ratio, n_folds, self.repeats, seed)
        splits = make_test_splits(labels, groups, settings)
        if self.train_size or self.label_noise:
            subsampling = Subsampling(seed, self.train_size, self.label_noise)
            return subsample_and_flip(splits, labels, groups, subsampling)
        return splits


@dataclass(frozen=True)
class Scenario:
    """What is simulated, and the `scores` whose intervals and tests are checked.

    The variant has features as good as the base's, or if `variant_is_worse` noisier ones.
    """

    population: Population
    design: Design
    classifier: PlainKNN
    scores: tuple[str, ...]
    variant_is_worse: bool = False


@dataclass(frozen=True)
class TestResult:
    """The test predictions with one set of features, and how their models were tuned."""

    predictions: SplitPredictions
    tuning: Tuning


@dataclass(frozen=True)
class Study:
    """The results of the base and the variant, and the base models' `true_scores`."""

    base: TestResult
    variant: TestResult
    test_groups: Ints | None
    class_sizes: Ints
    true_scores: dict[str, float]


@dataclass(frozen=True)
class Judgement:
    """How one score's interval and test fared. `error` is the score minus the truth."""

    covers: bool
    width: float
    error: float
    verdict: Literal["better", "worse", "not different"]


def simulate(scenario: Scenario, seed: int) -> Study:
    """Draw a study's rows, and fit and test a model on each split, for base and variant."""
    sample = scenario.population.draw(RandomState(seed))
    labels = sample.labels
    groups = sample.groups
    target = ClassTarget([str(label) for label in range(labels.max() + 1)])
    splits = scenario.design.split(labels, groups, seed)
    test_groups = (
        None if groups is None else np.concatenate([groups[split.test] for split in splits])
    )
    rule = scenario.classifier.cutoff_rule
    options = scenario.classifier.options

    def fit_and_test(features: Floats) -> tuple[list[FittedKNN], TestResult]:
        models = []
        votes = []
        for split in splits:
            train_groups = None if groups is None else groups[split.train]
            train_labels = split.get_labels(labels)[split.train]
            model = scenario.classifier.fit(features[split.train], train_labels, train_groups)
            y_pred, probabilities = model.predict(features[split.test])
            models.append(model)
            votes.append(Votes(probabilities, y_pred, np.zeros(len(y_pred), dtype=bool)))
        predictions = collect_predictions(splits, labels, target, votes)
        tuning = Tuning(
            has_candidates=len(scenario.classifier.ks) > 1,
            is_plain_vote=scenario.classifier.cutoff is None,
        )
        if rule:
            cutoff_tables = resample_cutoff(predictions, rule, test_groups, options)
            tuning = replace(tuning, cutoff_tables=cutoff_tables)
        return models, TestResult(predictions, tuning)

    models, base = fit_and_test(sample.base)
    _, variant = fit_and_test(sample.noisy if scenario.variant_is_worse else sample.equal)
    fresh = _test_on_fresh_rows(
        models, base.predictions, sample.fresh_features, sample.fresh_labels
    )
    true_scores = {name: fresh.mean(name, options) for name in scenario.scores}
    return Study(base, variant, test_groups, np.bincount(labels), true_scores)


def _test_on_fresh_rows(
    models: list[FittedKNN], tested: SplitPredictions, features: Floats, labels: Ints
) -> SplitPredictions:
    """Share the fresh rows among the models, and return their predictions."""
    if models[0].cutoff is None:
        # Each model gets few rows, so all are scored together, as one repeat.
        n_shares = len(models)
        repeats = np.zeros(len(models), dtype=int)
    else:
        # Each model has another cut-off, and so is scored as the study scored it. It then needs
        # many rows, and the shares overlap.
        n_shares = min(len(models), 3)
        repeats = tested.repeat
    shares = np.array_split(np.arange(len(labels)), n_shares)
    rows = [shares[number % n_shares] for number in range(len(models))]
    predictions = [
        model.predict(features[share]) for model, share in zip(models, rows, strict=True)
    ]
    return replace(
        tested,
        split=np.repeat(np.arange(len(models)), [len(share) for share in rows]),
        row=np.concatenate(rows),
        y_true=labels[np.concatenate(rows)],
        y_pred=np.concatenate([y_pred for y_pred, _ in predictions]),
        probabilities=np.concatenate([probabilities for _, probabilities in predictions]),
        repeat=repeats,
    )


def judge(study: Study, score: str, options: ScoringOptions) -> Judgement | None:
    """Check a score's interval and tests against the truth. Return None if knnlab gives none."""
    base = study.base.predictions
    variant = study.variant.predictions
    groups = study.test_groups
    if any(
        intervals.find_obstacle(model, score, groups, study.class_sizes, options)
        for model in (base, variant)
    ):
        return None
    low, high = intervals.compute_interval(base, score, groups, options)
    tunings = (study.base.tuning, study.variant.tuning)
    test = significance.compare(base, variant, score, groups, options, tunings)
    direction = "better" if SCORES[score].sign * test.difference > 0 else "worse"
    return Judgement(
        covers=low <= study.true_scores[score] <= high,
        width=high - low,
        error=base.mean(score, options) - study.true_scores[score],
        verdict=direction if test.p < LEVEL else "not different",
    )
