"""The confusion matrix."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.evaluation.predictions import ratio
from knnlab.report.excerpts import most_confused
from knnlab.report.figures.style import INK, WIDE, WIDTH, canvas
from knnlab.report.results import Results
from knnlab.text.phrases import shorten_distinctly

_CHARACTER, _SMALLEST = 0.075, 7  # Inches at 9 points, and points.


def draw(results: Results) -> Figure:
    """As many classes as leave the numbers legible."""
    assert results.test
    everyone, digits = (
        shorten_distinctly(results.classes, 20),
        len(str(np.max(results.test["confusion"]))),
    )
    margin, cell = (
        0.45 + _CHARACTER * max(map(len, everyone)),
        0.0093 * _SMALLEST * max(2, digits) + 0.02,
    )
    shown = most_confused(results, min(30, int((WIDE - margin) / cell)))
    rows = np.array([results.test["confusion"][i] for i in shown])
    counts, shares = rows[:, shown], ratio(rows, rows.sum(axis=1, keepdims=True))[:, shown]
    names = [everyone[i] for i in shown]
    side = min(WIDE - margin, max(0.5 * WIDTH, 0.42 * len(shown)))
    upright = len(shown) * max(map(len, names)) * _CHARACTER <= 0.9 * side
    figure, axes = canvas(side + margin + 0.1, side + (0.7 if upright else 0.4 + 0.7 * margin))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = float(np.clip(side / len(shown) / (0.0105 * max(2, digits)), _SMALLEST, 11))
    for (row, column), number in np.ndenumerate(counts):
        if number or len(shown) <= 6:
            colour = "white" if shares[row, column] > 0.55 else INK
            axes.text(
                column,
                row,
                str(number),
                ha="center",
                va="center",
                color=colour,
                size=size,
                in_layout=False,
            )
    slant = {} if upright else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(shown)), names, size=9, **slant)
    axes.set_yticks(range(len(shown)), names, size=9)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#D5DBE1")
    axes.set(xlabel="Predicted class", ylabel="Actual class")
    if len(shown) < len(results.classes):
        axes.set_title(f"The {len(shown)} most confused of {len(results.classes):,} classes")
    return figure
