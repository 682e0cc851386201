"""The confusion matrix."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.common.text import shorten
from knnlab.evaluation.answers import ratio
from knnlab.report.excerpts import most_confused
from knnlab.report.figures.style import INK, canvas
from knnlab.report.results import Results

_MOST_CLASSES = 30


def draw(results: Results) -> Figure:
    assert results.test
    shown = most_confused(results, _MOST_CLASSES)
    rows = np.array([results.test["confusion"][i] for i in shown])
    counts, shares = rows[:, shown], ratio(rows, rows.sum(axis=1, keepdims=True))[:, shown]
    names = [shorten(results.classes[i], 20) for i in shown]
    side = min(7.2, 3.7 + 0.14 * len(shown))
    figure, axes = canvas(side + 1.3, side)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(
        image, shrink=0.75, format=PercentFormatter(1), label="Share of the actual class"
    )

    size = min(12, 0.75 * 72 * side / len(shown) / (0.68 * max(2, len(str(counts.max())))))
    for (row, column), number in np.ndenumerate(counts):
        if number or len(shown) <= 6:
            colour = "white" if shares[row, column] > 0.55 else INK
            axes.text(column, row, str(number), ha="center", va="center", color=colour, size=size)
    upright = len(shown) * max(map(len, names)) <= 9 * side
    slant = {} if upright else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    label_size = 10 if len(shown) <= 15 else 8
    axes.set_xticks(range(len(shown)), names, size=label_size, **slant)
    axes.set_yticks(range(len(shown)), names, size=label_size)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#D5DBE1")
    axes.set(xlabel="Predicted class", ylabel="Actual class")
    if len(shown) < len(results.classes):
        axes.set_title(f"The {len(shown)} most confused of {len(results.classes):,} classes")
    return figure
