"""The score on the remaining test rows, against the share that is rejected."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.evaluation.abstention import score_kept_rows
from knnlab.report.figures.style import BELOW_AXES, BLUE, RED, make_figure
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.uncertainty.novelty import find_rejected

_N_LIMITS = 26
_LARGEST_REJECT = 0.5


def draw_rejection(results: Results) -> Figure:
    """Draw the outcome of many values of `select.reject`, and mark the one that is set."""
    assert results.reject
    novelty = results.assessment.novelty
    options = results.selection_settings.options.for_testing()
    limits = np.linspace(0, max(_LARGEST_REJECT, results.reject), _N_LIMITS)[1:].tolist()
    limits = sorted({*limits, results.reject})
    masks = [np.zeros(len(novelty), dtype=bool), *(find_rejected(novelty, each) for each in limits)]
    shares = [mask.mean() for mask in masks]
    scores = [
        score_kept_rows(results.predictions, ~mask, results.score_name, options) for mask in masks
    ]

    figure, axes = make_figure()
    axes.plot(shares, scores, color=BLUE)
    chosen = 1 + limits.index(results.reject)
    label = f"select.reject: {results.reject:g}"
    axes.plot(shares[chosen], scores[chosen], "o", color=RED, label=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel(fill("Share of the test rows rejected"))
    score = results.describe_score(results.score_name)
    axes.set_ylabel(fill("The {score} on the rest", score=score))
    axes.grid()
    figure.legend(loc=BELOW_AXES)
    return figure
