"""The score against each numeric key that an ablation varies or crosses."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogLocator, NullLocator

from knnlab.constants import BASE
from knnlab.report.comparison import Comparison, ExperimentRow, name_variant
from knnlab.report.comparison_text import describe_compared_score
from knnlab.report.figures import style
from knnlab.report.formatting import format_assignments
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten_distinctly
from knnlab.text.tables import measure_width

Lines = dict[str, list[tuple[float, ExperimentRow]]]  # Each line's rows and their x, by its label.
Panels = dict[str, Lines]  # By the data set.

_TRAIN_SIZE_KEY = "split.train_size"
_MOST_KEYS = 4
_MOST_PANELS = 30
_PANELS_PER_ROW = 3
_MOST_LINES = len(style.COLOURS)
_LONGEST_SCORE_NAME = 19


def collect_curves(comparison: Comparison) -> dict[str, Panels]:
    """Return the panels of each key that makes a curve. A seed is no quantity, and makes none."""
    rows_by_dataset: dict[str, list[ExperimentRow]] = {}
    for row in comparison.rows:
        rows_by_dataset.setdefault(row.dataset, []).append(row)
    curves: dict[str, Panels] = {}
    for key in comparison.keys:
        if key.endswith(".seed"):
            continue
        for dataset, rows in rows_by_dataset.items():
            lines = _collect_lines(rows, key, comparison.crossed)
            if lines:
                curves.setdefault(key, {})[dataset] = lines
    return curves


def _collect_lines(rows: list[ExperimentRow], key: str, crossed: list[str]) -> Lines:
    """Make a line of the rows that differ in nothing but that key."""
    lines: Lines = {}
    for row in rows:
        x = row.training_rows if key == _TRAIN_SIZE_KEY else row.values.get(key)
        if isinstance(x, int | float) and row.score is not None:
            lines.setdefault(_label_line(row, key, crossed), []).append((x, row))
    return {
        label: sorted(points, key=lambda point: point[0])
        for label, points in lines.items()
        if len({x for x, _ in points}) > 1
    }


def _label_line(row: ExperimentRow, key: str, crossed: list[str]) -> str:
    """Name a row's variant and condition, without the key that is on the x axis."""
    variant = name_variant(row.variant)
    if key in row.changed:
        other_changes = [name for name in row.changed if name != key]
        variant = format_assignments(row.values, other_changes) or name_variant(BASE)
    condition = format_assignments(row.values, [name for name in crossed if name != key])
    return f"{variant}, {condition}" if condition else variant


def draw_curves(comparison: Comparison) -> Figure:
    """Draw a section for each key, with a panel for each data set."""
    curves = dict(list(collect_curves(comparison).items())[:_MOST_KEYS])
    most_panels = _MOST_PANELS // len(curves)
    shown = {key: dict(list(panels.items())[:most_panels]) for key, panels in curves.items()}
    has_several_panels = any(len(panels) > 1 for panels in shown.values())
    width = style.TWO_COLUMNS if has_several_panels else style.ONE_COLUMN
    heights = [_measure_height(panels, width) for panels in shown.values()]
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    sections = figure.subfigures(len(curves), squeeze=False, height_ratios=heights)[:, 0]
    y_label = _label_y_axis(comparison)
    for section, key in zip(sections, curves, strict=True):
        _draw_section(section, key, shown[key], len(curves[key]), y_label, width)
    return figure


def _label_y_axis(comparison: Comparison) -> str:
    score = describe_compared_score(comparison)
    if measure_width(score) > _LONGEST_SCORE_NAME:
        score = fill("score")
    if comparison.measured_on == {"test"}:
        return fill("Test {score}", score=score)
    if comparison.measured_on == {"cv"}:
        return fill("CV {score}", score=score)
    return fill("Test/CV {score}", score=score)


def _list_labels(panels: Panels) -> list[str]:
    return list(dict.fromkeys(label for lines in panels.values() for label in lines))


def _lay_out_legend(panels: Panels, width: float) -> tuple[list[str], int]:
    """Return the short names of the lines that are drawn, and the legend's number of columns."""
    names = shorten_distinctly(_list_labels(panels)[:_MOST_LINES], int(13 * width) - 8)
    return names, style.count_legend_columns(names, width)


def _measure_height(panels: Panels, width: float) -> float:
    """Return a section's height in inches."""
    names, n_columns = _lay_out_legend(panels, width)
    legend_height = 0.22 * math.ceil(len(names) / n_columns)
    if len(panels) == 1:
        return legend_height + 3.1
    return legend_height + (0.5 + 2.1 * math.ceil(len(panels) / _PANELS_PER_ROW))


def _draw_section(
    section: SubFigure, key: str, panels: Panels, n_datasets: int, y_label: str, width: float
) -> None:
    """Draw the panels of one key, which are the first of `n_datasets`."""
    all_labels = _list_labels(panels)
    labels = all_labels[:_MOST_LINES]
    n_columns = min(_PANELS_PER_ROW, len(panels))
    n_rows = math.ceil(len(panels) / n_columns)
    titles = shorten_distinctly(list(panels), 24)
    handles: dict[str, Any] = {}
    for number, lines in enumerate(panels.values()):
        axes = section.add_subplot(n_rows, n_columns, number + 1)
        handles |= _draw_panel(axes, lines, labels)
        if n_datasets > 1:
            axes.set_title(titles[number])
        if number % n_columns == 0:
            axes.set_ylabel(y_label)
        if number + n_columns >= len(panels):  # No panel is below this one.
            axes.set_xlabel(fill("Training rows") if key == _TRAIN_SIZE_KEY else key)

    title = _describe_omissions(len(labels), len(all_labels), len(panels), n_datasets)
    if title:
        section.suptitle(title, size=9)
    if all_labels != [name_variant(BASE)]:
        names, n_legend_columns = _lay_out_legend(panels, width)
        ordered_handles = [handles[label] for label in labels]
        section.legend(ordered_handles, names, loc=style.BELOW_AXES, ncols=n_legend_columns)


def _describe_omissions(n_drawn: int, n_lines: int, n_panels: int, n_datasets: int) -> str | None:
    if n_drawn < n_lines and n_panels < n_datasets:
        template = (
            "The first {n_drawn} of {n_lines:,} lines and {n_panels} of {n_datasets:,} data sets"
        )
    elif n_drawn < n_lines:
        template = "The first {n_drawn} of {n_lines:,} lines"
    elif n_panels < n_datasets:
        template = "The first {n_panels} of {n_datasets:,} data sets"
    else:
        return None
    return fill(
        template, n_drawn=n_drawn, n_lines=n_lines, n_panels=n_panels, n_datasets=n_datasets
    )


def _draw_panel(axes: Any, lines: Lines, labels: list[str]) -> dict[str, Any]:
    """Draw the lines that have those labels, with their intervals, and return their handles."""
    handles = {}
    band_opacity = 0.3 / (1 + len(labels) / 2)
    for number, label in enumerate(labels):
        if label not in lines:
            continue
        xs = [x for x, _ in lines[label]]
        scores = [row.score for _, row in lines[label]]
        intervals = np.array([row.score_interval or (np.nan, np.nan) for _, row in lines[label]])
        colour = style.COLOURS[number]
        dashes = style.DASHES[number % len(style.DASHES)]
        (handles[label],) = axes.plot(
            xs, scores, marker=style.MARKERS[number], color=colour, ms=4, lw=1.3, ls=dashes
        )
        axes.fill_between(xs, *intervals.T, color=colour, alpha=band_opacity, lw=0)
    _format_x_axis(axes, sorted({x for points in lines.values() for x, _ in points}))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(axis="y")
    return handles


def _format_x_axis(axes: Any, xs: list[float]) -> None:
    """Choose the ticks for the increasing `xs`, on a log scale if they grow geometrically."""
    median = xs[(len(xs) - 1) // 2]
    if len(xs) > 2 and xs[0] > 0 and xs[-1] > 5 * median:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if xs[-1] < 300 * xs[0] else (1,)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.locator_params(axis="x", nbins=5, integer=xs[-1] > 5)
