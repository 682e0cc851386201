"""A sample of the training series, in a panel for each class and channel."""

import math
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from knnlab.arrays.series import get_points
from knnlab.arrays.types import Ints
from knnlab.report.figures import style
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_phrases
from knnlab.text.phrases import shorten_distinctly

_MOST_SERIES_IN_PANEL = 20
_MOST_CLASSES = 20
_MOST_CLASSES_WITH_CHANNELS = 8
_MOST_CHANNELS = 4
_MOST_COLUMNS = 4
_N_RANGES = 4  # A regression's series are grouped by so many ranges of the label.


def draw_series(results: Results) -> Figure:
    """Draw some of the first split's training series of each class, as they were read."""
    n_channels = results.schema.n_channels
    n_shown_channels = min(n_channels, _MOST_CHANNELS)
    all_groups = _group_rows(results)
    groups = all_groups[: _MOST_CLASSES if n_channels == 1 else _MOST_CLASSES_WITH_CHANNELS]
    n_columns = min(len(groups), _MOST_COLUMNS) if n_channels == 1 else n_shown_channels
    n_rows = math.ceil(len(groups) * n_shown_channels / n_columns)
    figure = Figure(figsize=(style.TWO_COLUMNS, 0.9 + 1.35 * n_rows), layout="constrained")
    shared_values: Any = "all" if n_channels == 1 else "col"
    grid = figure.subplots(n_rows, n_columns, sharex=True, sharey=shared_values, squeeze=False)
    panels = iter(grid.flat)

    random = np.random.RandomState(0)
    names = shorten_distinctly([name for name, _ in groups], 16)
    for number, (name, (_, rows)) in enumerate(zip(names, groups, strict=True)):
        sample = random.permutation(rows)[:_MOST_SERIES_IN_PANEL]
        series = [get_points(results.data.features[row], n_channels) for row in sample]
        for channel, axes in zip(range(n_shown_channels), panels, strict=False):
            lines = [np.column_stack([1 + np.arange(len(x)), x[:, channel]]) for x in series]
            colour = style.get_class_colour(number)
            axes.add_collection(LineCollection(lines, colors=colour, lw=0.6, alpha=0.6))
            axes.autoscale_view()
            axes.tick_params(labelsize=8)
            template = "{name}" if n_channels == 1 else "{name}, channel {channel}"
            axes.set_title(fill(template, name=name, channel=channel + 1), size=8.5)
    for unused in panels:
        unused.set_visible(False)
    for column in grid.T:
        [axes for axes in column if axes.get_visible()][-1].tick_params(labelbottom=True)

    figure.supxlabel(fill("Time step"), size=10)
    figure.supylabel(fill("Value"), size=10)
    remarks = []
    if len(groups) < len(all_groups):
        remarks.append(fill("{n_shown} of {n:,} classes", n_shown=len(groups), n=len(all_groups)))
    if n_shown_channels < n_channels:
        remarks.append(fill("{n_shown} of {n:,} channels", n_shown=n_shown_channels, n=n_channels))
    if remarks:
        figure.suptitle(join_phrases(remarks), size=9)
    return figure


def _group_rows(results: Results) -> list[tuple[str, Ints]]:
    """Return the name and the training rows of each class, label, or range of a number."""
    rows = results.splits[0].train
    y = results.rows.labels[rows]
    if results.task == "regression":
        ranges = filter(len, np.array_split(np.argsort(y, kind="stable"), _N_RANGES))
        return [
            (fill("{low:.3g} to {high:.3g}", low=y[each[0]], high=y[each[-1]]), rows[each])
            for each in ranges
        ]
    if results.task == "multilabel":
        row_of_entry, y = results.target.decode(y).nonzero()
        rows = rows[row_of_entry]
    return [(results.classes[label], rows[y == label]) for label in np.unique(y).tolist()]
