"""How much the difference between two models' scores depends on which rows they were trained on.

Two equally good settings give two models that truly differ a little, by the luck of their training
rows. A test that counted only the test rows' variance would take that for a difference between the
settings. The constants were chosen by simulation, as `docs/coverage.md` describes.
"""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.cutoff import choose_cutoff, rank_positives
from knnlab.evaluation.scoring import score_tables
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.evaluation.trials import renumber
from knnlab.methods.candidates import SelectedModel
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, ScoringOptions, SelectionSettings

# The variance that one training row adds to a difference, as a share of what one test row adds.
_TRAINING_ROW_VARIANCE = 0.3
# What a training row adds beyond that, in the same units, if it also helps to choose a candidate.
_SELECTION_VARIANCE = 0.3
# What `_TRAINING_ROW_VARIANCE` is for numbers and several labels, which have no class bias to add.
_SMOOTH_TRAINING_ROW_VARIANCE = 1.5
# A model happens to predict a class more or less often than it would with other training rows. The
# relative variance of the rows that the class wins so is this, over its number of training rows.
_CLASS_BIAS_VARIANCE = 1.8
# The factor on the bootstrap's estimate of the variance from a learnt cut-off, which is too low.
_CUTOFF_VARIANCE_FACTOR = 1.3
# The floor of `_measure_label_signal`, which is divided by, and would reach 0 with random labels.
_WEAKEST_SIGNAL = 0.25
# The number of bootstrap samples from which a cut-off is learnt again.
_N_RESAMPLES = 100
# The bootstrap tries cut-offs at so many quantiles of each class. More would change no variance.
_MOST_CUTOFFS = 200


@dataclass(frozen=True)
class Tuning:
    """How a model was tuned. Each choice that was learnt from the training rows adds variance.

    Attributes
    ----------
    has_candidates
        Whether cross-validation chose among several candidates, or a cut-off for several labels.
    is_plain_vote
        Whether the largest vote decides the class, with no cut-off and no uniform priors.
    cutoff_tables
        If the cut-off was learnt, the test rows' confusion tables (4, resamples) at cut-offs that
        might have been learnt instead, as `resample_cutoff` returns them.
    """

    has_candidates: bool = False
    is_plain_vote: bool = True
    cutoff_tables: Floats | None = None


def describe_tuning(
    predictions: SplitPredictions,
    groups: Ints | None,
    models: list[SelectedModel],
    n_candidates: int,
    selection: SelectionSettings,
) -> Tuning:
    """Describe how the splits' `models`, which made these predictions, were tuned."""
    rule = selection.cutoff
    cutoff_tables = None
    is_tuned = rule is not None and rule.is_tuned
    if rule and is_tuned and predictions.task == "classification":
        cutoff_tables = resample_cutoff(predictions, rule, groups, selection.options)
    priors = {member.vote.priors for model in models for member in model.members}
    return Tuning(
        has_candidates=n_candidates > 1 or (is_tuned and cutoff_tables is None),
        is_plain_vote=rule is None and priors == {"data"},
        cutoff_tables=cutoff_tables,
    )


def estimate_training_variance(
    base: SplitPredictions,
    variant: SplitPredictions,
    tunings: tuple[Tuning, Tuning],
    influence: Floats,
    score: str,
    groups: Ints | None,
    options: ScoringOptions,
) -> float:
    """Estimate the variance that the training rows give a difference, averaged over the splits.

    `tunings` are the base's and the variant's, and `influence` is each prediction's influence on
    the difference.
    """
    n_splits = base.n_splits
    n_test_rows = len(base.row) / n_splits
    # This is the variance from a single test row. Each model is taken to cause half of it.
    row_variance = _estimate_one_split_variance(base, influence, groups) * n_test_rows / 2
    has_classes = base.task == "classification"

    total = 0.0
    for model, tuning in zip((base, variant), tunings, strict=True):
        n_fitted = model.fitted_rows.mean()
        # `shared_variance` comes from which rows were trained on, so splits that train on the same
        # rows share it. As in Nadeau and Bengio's correction, a training row is taken to add a
        # variance that is proportional to a test row's.
        factor = _TRAINING_ROW_VARIANCE if has_classes else _SMOOTH_TRAINING_ROW_VARIANCE
        shared_variance = factor * row_variance / n_fitted
        # `per_split_variance` comes from flipped labels and from a lucky choice of candidate, which
        # are drawn afresh in each split.
        signal = _measure_label_signal(model) if has_classes else 1
        per_split_variance = shared_variance * (1 / signal - 1)
        if tuning.has_candidates:
            per_split_variance += _SELECTION_VARIANCE * row_variance / n_fitted / signal**2
        if has_classes and not SCORES[score].needs_probabilities:
            class_gains = _sum_class_gains(base, variant, influence)
            shared_variance += _estimate_class_bias_variance(model, class_gains, groups) / 2
            if tuning.cutoff_tables is not None:
                resampled_scores = score_tables(score, tuning.cutoff_tables, options)
                shared_variance += _CUTOFF_VARIANCE_FACTOR * resampled_scores.var()
        # Averaging over the splits divides `per_split_variance` by their number. It does that to
        # `shared_variance` only for the share of training rows in which two splits differ.
        overlap = n_fitted / (model.train_rows.mean() + n_test_rows)
        share_remaining = overlap + (1 - overlap) / n_splits
        total += per_split_variance / n_splits + shared_variance * share_remaining
    return float(total)


def _estimate_one_split_variance(
    base: SplitPredictions, influence: Floats, groups: Ints | None
) -> float:
    """Estimate the variance that its test rows give the difference in a single split."""
    n_splits = base.n_splits
    units = renumber(base.row if groups is None else groups)
    unit_in_split = renumber(units * n_splits + base.split)
    return float(n_splits * np.square(np.bincount(unit_in_split, influence)).sum())


def _measure_label_signal(model: SplitPredictions) -> float:
    """Return the factor by which `split.label_noise` shrinks differences between accuracies."""
    n_classes = max(2, len(np.unique(model.y_true)))
    flipped_share = model.flipped_rows.sum() / model.fitted_rows.sum()
    return float(max(_WEAKEST_SIGNAL, 1 - flipped_share * n_classes / (n_classes - 1)))


def _sum_class_gains(
    base: SplitPredictions, variant: SplitPredictions, influence: Floats
) -> Floats:
    """Return how much each class would change the score by winning all the rows that it disputes.

    It disputes a row if just one of the two models predicts it. The gain is large for sensitivity,
    and small for the accuracy of even classes.
    """
    disputed = base.y_pred != variant.y_pred
    n_classes = max(base.y_true.max(), base.y_pred.max(), variant.y_pred.max()) + 1
    for_variant = np.bincount(variant.y_pred[disputed], influence[disputed], n_classes)
    for_base = np.bincount(base.y_pred[disputed], influence[disputed], n_classes)
    return np.asarray(for_variant - for_base, dtype=np.float64)


def _estimate_class_bias_variance(
    model: SplitPredictions, class_gains: Floats, groups: Ints | None
) -> float:
    """Estimate the variance from a model's happening to predict a class more or less often.

    The fewer training rows a class has, the more that varies. A group's rows teach less than as
    many independent rows.
    """
    class_shares = np.bincount(model.y_true, minlength=len(class_gains)) / len(model.y_true)
    class_sizes = np.maximum(class_shares * model.fitted_rows.mean(), 1)
    variance = _CLASS_BIAS_VARIANCE * float((np.square(class_gains) / class_sizes).sum())
    return variance * math.sqrt(_count_rows_per_unit(model, groups))


def _count_rows_per_unit(predictions: SplitPredictions, groups: Ints | None) -> float:
    return 1 if groups is None else len(np.unique(predictions.row)) / len(np.unique(groups))


def resample_cutoff(
    predictions: SplitPredictions, rule: CutoffRule, groups: Ints | None, options: ScoringOptions
) -> Floats:
    """Return the test rows' confusion tables (4, resamples) at cut-offs that `rule` may learn.

    Each is learnt from a bootstrap sample of the test predictions, which stand in for the
    out-of-fold ones. They serve only to show how much a score varies with the learnt cut-off.
    """
    tables = rank_positives(predictions.predictions, options).table
    true_positives, _, false_positives, _ = tables
    quantiles = np.linspace(0, 1, _MOST_CUTOFFS)
    kept = [
        np.searchsorted(counts, quantiles * counts[-1])
        for counts in (true_positives, false_positives)
    ]
    tables = tables[:, np.unique(np.concatenate(kept))]

    n_rows = min(predictions.fitted_rows.mean(), len(np.unique(predictions.row)))
    n_independent = n_rows / _count_rows_per_unit(predictions, groups)
    random = np.random.RandomState(0)

    def resample_class(n_predicted_positive: Floats) -> tuple[Floats, Floats]:
        """Return how many of a class's resampled rows lie above and below each cut-off."""
        class_size = n_predicted_positive[-1]
        n_drawn = max(1, round(n_independent * class_size / len(predictions.row)))
        chances = np.diff(n_predicted_positive, prepend=0) / max(class_size, 1)
        above = random.multinomial(n_drawn, chances, _N_RESAMPLES).cumsum(axis=1, dtype=float)
        return above, n_drawn - above

    true_positives, _, false_positives, _ = tables
    resampled = np.array([*resample_class(true_positives), *resample_class(false_positives)])
    positions, is_allowed = choose_cutoff(resampled, rule, options)
    # Where no cut-off is allowed, the last is taken, which predicts every row positive.
    return np.asarray(tables[:, np.where(is_allowed, positions, -1)])
