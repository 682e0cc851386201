"""How well the positive class's probability ranks the test rows, and how true it is.

Each curve pools the test rows of all splits, and its legend gives that curve's own figure.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.evaluation.curves import Curve, build_curve
from knnlab.evaluation.scoring import score, tally
from knnlab.report.figures.style import COLOURS, GREY, INK, canvas
from knnlab.report.results import Results
from knnlab.text.phrases import shorten

_BINS = 10


def _curve(results: Results) -> Curve:
    own = results.outcomes
    return build_curve(own.y_true == results.positive, own.probabilities[:, results.positive or 0])[0]


def _name(results: Results) -> str:
    return f"“{shorten(results.classes[results.positive or 0], 22)}”"


def _counts(results: Results) -> tuple[int, int, int, int]:
    """The positives that were found, all positives, the flagged rows, and all rows."""
    own = results.outcomes
    found, present, flagged = tally(own.y_true, own.y_pred, 2)[:, results.positive or 0].tolist()
    return found, present, flagged, len(own.row)


def _finished(
    results: Results, figure: Figure, axes: Any, point: tuple[float, float] | None
) -> Figure:
    """With the `point` at which the model works."""
    cutoffs = {own.cutoff for own in results.choices}
    label = "as the vote decides" if cutoffs == {None} else "at the splits' cut-offs"
    if len(cutoffs) == 1 and (cutoff := cutoffs.pop()) is not None:
        label = f"at the cut-off, {cutoff:.3g}"
    if point:
        axes.plot(*point, "o", color=INK, label=label, clip_on=False)
    if len(results.parts) > 1:
        axes.set_title(f"The {len(results.parts)} splits pooled")
    axes.grid()
    figure.legend(loc="outside lower center", ncols=2, columnspacing=1)
    return figure


def roc(results: Results) -> Figure:
    (figure, axes), curve = canvas(), _curve(results)
    found, present, flagged, rows = _counts(results)
    label = f"AUC {curve.roc_auc:.3f}"
    axes.plot(np.r_[0, curve.false_positive_rate], np.r_[0, curve.recall], color=COLOURS[0], label=label)
    axes.plot([0, 1], [0, 1], color=GREY, ls="--", label="chance")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="False alarm rate (1 − specificity)")
    axes.set_ylabel(f"Sensitivity for {_name(results)}")
    return _finished(results, figure, axes, ((flagged - found) / (rows - present), found / present))


def precision_recall(results: Results) -> Figure:
    (figure, axes), curve = canvas(), _curve(results)
    (found, present, flagged, _), precision = _counts(results), curve.precision
    label = f"average precision {curve.average_precision:.3f}"
    axes.step(np.r_[0, curve.recall], np.r_[precision[0], precision], color=COLOURS[0], label=label)
    axes.axhline(precision[-1], color=GREY, ls="--", label=f"chance {precision[-1]:.3f}")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel=f"Recall of {_name(results)}", ylabel="Precision")
    return _finished(results, figure, axes, (found / present, found / flagged) if flagged else None)


def lift(results: Results) -> Figure:
    """Within a tie the rows come in no order, so there the positives found rise evenly."""
    (figure, axes), curve = canvas(), _curve(results)
    found, present, flagged, rows = _counts(results)
    ends = (curve.table[0] + curve.table[2]) / rows
    start = min(max(ends[0], 1e-4), 0.05)
    shares = np.union1d(np.geomspace(start, 1, 300), ends[ends >= start])
    gains = np.interp(shares, np.r_[0, ends], np.r_[0, curve.recall]) / shares
    axes.plot(shares, gains, color=COLOURS[0], label="most probable first")
    axes.axhline(1, color=GREY, ls="--", label="chance")
    axes.set_xscale("log" if present < 0.05 * rows else "linear")
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set(xlabel="Share of the rows that are flagged", ylabel=f"Lift for {_name(results)}")
    axes.set_ylim(bottom=0)
    point = (flagged / rows, found * rows / flagged / present) if flagged else None
    return _finished(results, figure, axes, point)


def calibration(results: Results) -> Figure:
    """Each bin holds about as much probability, so that rare events fill several."""
    (figure, axes), curve = canvas(), _curve(results)
    rows = (curve.hits + curve.misses).astype(float)
    weight = rows / rows.sum() + rows * curve.levels / ((rows @ curve.levels) or 1)
    bins = np.unique(
        ((np.cumsum(weight) - weight / 2) * _BINS / 2).astype(int), return_inverse=True
    )[1]
    x, y = (
        np.bincount(bins, own) / np.bincount(bins, rows)
        for own in (rows * curve.levels, curve.hits)
    )
    label = f"Brier score {score('brier', results.outcomes.predictions):.4f}"
    axes.plot(x, y, "o-", color=COLOURS[0], ms=4, label=label, clip_on=False)
    top = min(1, 1.1 * max(x.max(), y.max()))
    axes.plot([0, top], [0, top], color=GREY, ls="--", label="perfect")
    if (cutoff := results.choice.cutoff) is not None:
        axes.axvline(cutoff, color=INK, lw=1, ls=":", label=f"kept cut-off, {cutoff:.3g}")
    axes.set(xlabel=f"Probability of {_name(results)}", ylabel="Share that really are")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _finished(results, figure, axes, None)
