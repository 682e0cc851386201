"""Precision against recall for the rarer of two classes, over the test rows of all splits."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.common.text import shorten
from knnlab.evaluation.curves import precision_recall
from knnlab.report.figures.style import COLOURS, GREY, INK, canvas
from knnlab.report.results import Results


def draw(results: Results) -> Figure:
    assert results.test
    name, own = results.test["positive_class"], results.outcomes
    positive, scores = results.classes.index(name), results.test["per_class"][name]
    precision, recall = precision_recall(own.actual == positive, own.probabilities[:, positive])
    figure, axes = canvas()
    label = f"average precision {results.test['average_precision']:.3f}"
    axes.step(np.r_[0, recall], np.r_[precision[0], precision], color=COLOURS[0], label=label)
    axes.axhline(precision[-1], color=GREY, ls="--", label=f"chance {precision[-1]:.3f}")
    axes.plot(
        scores["recall"], scores["precision"], "o", color=INK, label="as predicted", clip_on=False
    )
    axes.set(
        xlim=(0, 1),
        ylim=(0, 1.02),
        xlabel=f"Recall of class {shorten(name, 30)}",
        ylabel="Precision",
    )
    axes.grid()
    figure.legend(loc="outside lower center", ncols=3)
    return figure
