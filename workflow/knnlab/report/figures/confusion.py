"""The confusion matrix."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.evaluation.predictions import ratio
from knnlab.records.evaluation import ClassificationScores
from knnlab.report.class_scores import select_most_confused
from knnlab.report.figures import style
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten_distinctly
from knnlab.text.tables import measure_width

_SMALLEST_FONT = 7  # In points.
_LARGEST_FONT = 11
_MOST_CLASSES = 30
_MOST_CLASSES_WITH_ZEROS = 6
_DARK_SHARE = 0.55  # A cell with a larger share needs white text.


def has_classes_to_show(results: Results) -> bool:
    """Return whether there is a matrix to draw, which of many classes takes a mistake."""
    if not isinstance(results.test, ClassificationScores):
        return False
    return results.test.correct < results.test.rows or len(results.classes) <= _MOST_CLASSES


def draw_confusion(results: Results) -> Figure:
    """Draw the matrix of as many classes as leave its numbers legible."""
    assert isinstance(results.test, ClassificationScores)
    confusion = results.test.confusion
    n_classes = len(results.classes)
    all_names = shorten_distinctly(results.classes, 20)
    n_digits = max(2, len(str(max(map(max, confusion)))))

    # These sizes are in inches.
    margin = 0.45 + style.CHARACTER_WIDTH * max(map(measure_width, all_names))
    largest_side = style.TWO_COLUMNS - margin
    smallest_cell = 0.0093 * _SMALLEST_FONT * n_digits + 0.02
    most_classes = min(_MOST_CLASSES, int(largest_side / smallest_cell))
    shown = select_most_confused(results.predictions, n_classes, most_classes)
    is_selection = 0 < len(shown) < n_classes
    shown = shown or list(range(n_classes))  # Without a mistake, there is only the diagonal.
    names = [all_names[label] for label in shown]
    side = min(largest_side, max(0.5 * style.ONE_COLUMN, 0.42 * len(shown)))
    do_names_fit = len(shown) * max(map(measure_width, names)) * style.CHARACTER_WIDTH <= 0.9 * side
    bottom_margin = 0.7 if do_names_fit else 0.4 + 0.7 * margin
    figure, axes = style.make_figure(side + margin + 0.1, side + bottom_margin)

    rows = np.array([confusion[label] for label in shown])
    shares = ratio(rows, rows.sum(axis=1, keepdims=True))[:, shown]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    fitting_font = side / len(shown) / (0.0105 * n_digits)
    font_size = float(np.clip(fitting_font, _SMALLEST_FONT, _LARGEST_FONT))
    text_style = {"ha": "center", "va": "center", "size": font_size, "in_layout": False}
    for (row, column), count in np.ndenumerate(rows[:, shown]):
        if count or len(shown) <= _MOST_CLASSES_WITH_ZEROS:
            colour = "white" if shares[row, column] > _DARK_SHARE else style.INK
            axes.text(column, row, str(count), color=colour, **text_style)

    slant = {} if do_names_fit else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(shown)), names, size=9, **slant)
    axes.set_yticks(range(len(shown)), names, size=9)
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color="#D5DBE1")
    axes.set(xlabel=fill("Predicted class"), ylabel=fill("True class"))
    if is_selection:
        template = "The {n_shown} most confused of {n:,} classes"
        axes.set_title(fill(template, n_shown=len(shown), n=n_classes))
    return figure
