"""How well the positive class's probability ranks the test rows, and how well it is calibrated.

The ROC curve is the mean of the splits' curves, and the others pool the splits' test rows. Each
legend gives the score that the summary has.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.arrays.types import Floats
from knnlab.evaluation.curves import Curve, build_curve
from knnlab.methods.scores import SCORES
from knnlab.records.evaluation import ClassificationScores
from knnlab.report.class_scores import PositiveCounts, count_positives
from knnlab.report.figures import style
from knnlab.report.formatting import format_number
from knnlab.report.results import Results
from knnlab.report.roc import average_roc_curves, compute_roc_band
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten

_N_CALIBRATION_BINS = 10
_RARE_SHARE = 0.05  # If a smaller share of the rows is positive, the lift has a logarithmic axis.


def draw_roc(results: Results) -> Figure:
    """Draw the sensitivity against the false positive rate, averaged over the splits."""
    _, counts, name = _summarize_positives(results)
    figure, axes = style.make_figure()
    x, y = average_roc_curves(results)
    axes.plot(x, y, color=style.BLUE, label=_label_score(results, "roc_auc"))
    band = compute_roc_band(results, x, y)
    axes.fill_between(x, *band, color=style.BLUE, alpha=0.15, lw=0, label=fill("95% band"))
    axes.plot([0, 1], [0, 1], color=style.GREY, ls="--", label=fill("chance"))
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    axes.set_xlabel(fill("False positive rate (1 − specificity)"))
    axes.set_ylabel(fill("Sensitivity for “{name}”", name=name))
    _mark_operating_point(axes, results, counts.false_positive_rate, counts.recall)
    _add_title_and_legend(figure, axes, results, is_pooled=False)
    return figure


def draw_precision_recall(results: Results) -> Figure:
    """Draw the precision against the recall."""
    curve, counts, name = _summarize_positives(results)
    figure, axes = style.make_figure()
    precision = curve.precision
    label = _label_score(results, "average_precision")
    axes.step(np.r_[0, curve.recall], np.r_[precision[0], precision], color=style.BLUE, label=label)
    base_rate = precision[-1]
    label = fill("chance {value}", value=format_number("precision", base_rate))
    axes.axhline(base_rate, color=style.GREY, ls="--", label=label)
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    axes.set(xlabel=fill("Recall of “{name}”", name=name), ylabel=fill("Precision"))
    if counts.n_predicted_positive:
        _mark_operating_point(axes, results, counts.recall, counts.precision)
    _add_title_and_legend(figure, axes, results)
    return figure


def draw_lift(results: Results) -> Figure:
    """Draw the lift against the share of the rows that are predicted positive."""
    curve, counts, name = _summarize_positives(results)
    figure, axes = style.make_figure()
    true_positives, _, false_positives, _ = curve.table
    shares_at_cutoffs = (true_positives + false_positives) / counts.n_rows
    # The curve starts at the first cut-off, but not before 0.01% of the rows or after 5%.
    start = min(max(shares_at_cutoffs[0], 1e-4), 0.05)
    shares = np.union1d(np.geomspace(start, 1, 300), shares_at_cutoffs[shares_at_cutoffs >= start])
    # Rows with one probability come in no order, so between two cut-offs the recall rises evenly.
    recall = np.interp(shares, np.r_[0, shares_at_cutoffs], np.r_[0, curve.recall])
    axes.plot(shares, recall / shares, color=style.BLUE, label=fill("most probable first"))
    axes.axhline(1, color=style.GREY, ls="--", label=fill("chance"))
    axes.set_xscale("log" if counts.n_positives < _RARE_SHARE * counts.n_rows else "linear")
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set_xlabel(fill("Share of the rows predicted positive"))
    axes.set_ylabel(fill("Lift for “{name}”", name=name))
    axes.set_ylim(bottom=0)
    if counts.n_predicted_positive:
        _mark_operating_point(axes, results, counts.predicted_share, counts.lift)
    _add_title_and_legend(figure, axes, results)
    return figure


def draw_calibration(results: Results) -> Figure:
    """Draw the share of positives against the predicted probability."""
    curve, _, name = _summarize_positives(results)
    figure, axes = style.make_figure()
    predicted, observed = _bin_probabilities(curve)
    label = _label_score(results, "brier")
    axes.plot(predicted, observed, "o-", color=style.BLUE, ms=4, label=label, clip_on=False)
    top = min(1, 1.1 * max(predicted.max(), observed.max()))
    axes.plot([0, top], [0, top], color=style.GREY, ls="--", label=fill("perfect"))
    cutoff = results.final_model.cutoff
    if cutoff is not None:
        label = fill("final cut-off, {cutoff:.4g}", cutoff=cutoff)
        axes.axvline(cutoff, color=style.INK, lw=1, ls=":", label=label)
    axes.set_xlabel(fill("Probability of “{name}”", name=name))
    axes.set_ylabel(fill("Observed frequency"))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _add_title_and_legend(figure, axes, results)
    return figure


def _summarize_positives(results: Results) -> tuple[Curve, PositiveCounts, str]:
    """Return the positive class's curve, its counts as the model predicts, and its short name."""
    positive = results.positive
    assert positive is not None
    predictions = results.predictions
    curve, _ = build_curve(predictions.y_true == positive, predictions.probabilities[:, positive])
    return curve, count_positives(predictions, positive), shorten(results.classes[positive], 22)


def _bin_probabilities(curve: Curve) -> tuple[Floats, Floats]:
    """Return each bin's mean probability, and its share of positives.

    Half of a bin's size is its share of the rows, and half its share of the summed probability, so
    that rare positives fill several bins.
    """
    # These arrays have an entry for each distinct probability.
    probabilities = curve.levels
    n_positives = curve.hits
    n_negatives = curve.misses
    n_rows = (n_positives + n_negatives).astype(float)
    expected_positives = n_rows * probabilities
    sizes = (n_rows / n_rows.sum() + expected_positives / (expected_positives.sum() or 1)) / 2
    midpoints = np.cumsum(sizes) - sizes / 2
    _, bins = np.unique((midpoints * _N_CALIBRATION_BINS).astype(int), return_inverse=True)
    rows_in_bin = np.bincount(bins, n_rows)
    predicted = np.bincount(bins, expected_positives) / rows_in_bin
    observed = np.bincount(bins, n_positives) / rows_in_bin
    return predicted, observed


def _mark_operating_point(axes: Any, results: Results, x: float, y: float) -> None:
    """Mark the point that the model's own predictions give."""
    cutoffs = {model.cutoff for model in results.split_models}
    if cutoffs == {None}:
        label = fill("without a cut-off")
    elif len(cutoffs) == 1:
        label = fill("at the cut-off, {cutoff:.4g}", cutoff=cutoffs.pop())
    else:
        label = fill("at the splits' cut-offs")
    axes.plot(x, y, "o", color=style.INK, label=label, clip_on=False)


def _label_score(results: Results, name: str) -> str:
    """Return a score as the page's table has it, which over several splits is their mean."""
    assert isinstance(results.test, ClassificationScores)
    value = results.test.binary[name].value
    assert value is not None
    fields = {"score": SCORES[name].describe(), "value": format_number(name, value)}
    if results.has_several_splits:
        return fill("mean {score} {value}", **fields)
    return fill("{score} {value}", **fields)


def _add_title_and_legend(
    figure: Figure, axes: Any, results: Results, is_pooled: bool = True
) -> None:
    if results.has_several_splits and is_pooled:
        axes.set_title(fill("The {n} splits pooled", n=len(results.splits)))
    elif results.has_several_splits:
        axes.set_title(fill("The mean of the splits' curves"))
    axes.grid()
    figure.legend(loc=style.BELOW_AXES, ncols=2, columnspacing=1)
