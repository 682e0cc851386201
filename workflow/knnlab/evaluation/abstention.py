"""Scoring what a model says beside its predictions: which rows it rejects, and its sets."""

import math
from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.selection import ScoringOptions
from knnlab.records.uncertainty import CoverageScores, CoverageSettings, RejectionScores, SetScores


def score_kept_rows(
    predictions: SplitPredictions, is_kept: Bools, name: str, options: ScoringOptions
) -> float:
    """Return the score on some of the test rows, taken as it is on all, or NaN if it has none."""
    kept = np.flatnonzero(is_kept)
    if not len(kept):
        return math.nan
    per_row = ("split", "row", "y_true", "y_pred", "tied", "probabilities")
    subset = replace(predictions, **{field: getattr(predictions, field)[kept] for field in per_row})
    return subset.mean(name, options)


def score_rejection(
    predictions: SplitPredictions,
    is_rejected: Bools,
    is_unseen: Bools,
    name: str,
    options: ScoringOptions,
) -> RejectionScores:
    """Score the rejections. A row `is_unseen` if its split's training rows lack its class."""
    on_all, on_kept = (
        score_kept_rows(predictions, mask, name, options)
        for mask in (np.ones_like(is_rejected), ~is_rejected)
    )
    return RejectionScores(
        rows=int((~is_unseen).sum()),
        rejected=int((is_rejected & ~is_unseen).sum()),
        share=float(is_rejected[~is_unseen].mean()) if not is_unseen.all() else None,
        unseen_class_rows=int(is_unseen.sum()),
        unseen_class_rejected=int((is_rejected & is_unseen).sum()),
        score=name,
        on_all=None if math.isnan(on_all) else on_all,
        on_kept=None if math.isnan(on_kept) else on_kept,
    )


def score_sets(
    predictions: SplitPredictions, sets: Bools, classes: list[str], settings: CoverageSettings
) -> CoverageScores:
    """Return the coverage and mean size of the sets (rows, classes), also for each true class."""
    is_covered = sets[np.arange(len(sets)), predictions.y_true]
    sizes = sets.sum(axis=1)
    per_class = {}
    for label in np.unique(predictions.y_true):
        rows = predictions.y_true == label
        per_class[classes[label]] = SetScores(
            int(rows.sum()), float(is_covered[rows].mean()), float(sizes[rows].mean())
        )
    return CoverageScores(settings.level, float(is_covered.mean()), float(sizes.mean()), per_class)


def score_intervals(
    predictions: SplitPredictions, bounds: Floats, settings: CoverageSettings
) -> CoverageScores:
    """Return the coverage and mean width of the intervals (rows, 2)."""
    low, high = bounds.T
    is_covered = (low <= predictions.y_true) & (predictions.y_true <= high)
    width = float(np.mean(high - low))
    return CoverageScores(
        settings.level, float(is_covered.mean()), width if math.isfinite(width) else None, {}
    )
