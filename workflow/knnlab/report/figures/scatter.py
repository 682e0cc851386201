"""The rows of the first split, with its mistakes, its removed rows and its decision regions."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knnlab.arrays.types import Ints
from knnlab.report.figures import style
from knnlab.report.figures.projection import locate_rows
from knnlab.report.figures.regions import shade_regions
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_clauses
from knnlab.text.phrases import shorten, shorten_distinctly

# The limits on the training rows that are drawn, and likewise on the test rows.
_MOST_POINTS = 2000
_FEWEST_POINTS = 100
_MOST_SPARSE_POINTS = 500
_MOST_CELLS = 2 * 10**7

_WIDTH = 5.0
_RESOLUTION = 120
_MOST_CLASSES_IN_LEGEND = 30
_MOST_CLASSES_ON_AXIS = 20


@dataclass(frozen=True)
class _Layer:
    """Some `rows` to draw, which are a sample of `n_rows`.

    A layer with a `legend_colour` takes the colours and markers of its rows' classes. Any other is
    drawn over those, in its `marker_style` alone.
    """

    name: str
    rows: Ints
    n_rows: int
    marker_style: dict[str, Any]
    legend_colour: str | None = None


def draw_scatter(results: Results) -> Figure:
    """Draw a sample of the first split's rows, by the labels that the split had."""
    n_classes = len(results.classes)
    labels = results.splits[0].get_labels(results.rows.labels)
    layers = _list_layers(results)
    rows = np.unique(np.concatenate([layer.rows for layer in layers]))
    coordinates = locate_rows(results, rows)
    points = coordinates.points
    axis_names = coordinates.axis_names
    n_axes = len(axis_names)
    if n_axes == 1:  # Each class then gets a band of its own.
        jitter = np.random.RandomState(0).uniform(-0.25, 0.25, len(rows))
        points = np.column_stack([points, labels[rows] + jitter])
        axis_names = [*axis_names, shorten(results.schema.label)]

    figure, axes = style.make_figure(_WIDTH, 4.7, "3d" if n_axes == 3 else None)
    depth_style = {"depthshade": False} if n_axes == 3 else {}
    handles = {}
    for layer in layers:
        layer_points = points[np.searchsorted(rows, layer.rows)]
        marker_style = layer.marker_style | depth_style
        if layer.legend_colour:
            style.scatter_by_class(axes, layer_points, labels[layer.rows], **marker_style)
            handle = Line2D([], [], ls="", marker="o", ms=5, color=layer.legend_colour)
        else:
            handle = axes.scatter(*layer_points.T, **marker_style)
        handles[f"{layer.name} ({layer.n_rows:,})"] = handle
    _add_legends(figure, results, handles)

    remarks = []
    if n_classes > _MOST_CLASSES_IN_LEGEND:
        remarks.append(fill("{n:,} classes", n=n_classes))
    if any(len(layer.rows) < layer.n_rows for layer in layers):
        remarks.append(fill("a random {n:,} rows", n=len(rows)))
    if n_axes == 2 and coordinates.are_features:
        model = results.assemble_first_split_model(results.split_models[0])
        shade_regions(axes, model, n_classes, _RESOLUTION)
        remarks.append(fill("shading: the predicted class"))
    title = join_clauses(remarks)
    axes.set_title(title[:1].upper() + title[1:], size=9)

    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    if n_axes == 1 and n_classes <= _MOST_CLASSES_ON_AXIS:
        axes.set_yticks(range(n_classes), shorten_distinctly(results.classes, 18))
    if n_axes == 3:
        axes.set_zlabel(axis_names[2])
        axes.set_box_aspect(None, zoom=0.88)
        axes.locator_params(nbins=4)
        axes.tick_params(pad=0)
    return figure


def count_points_to_draw(results: Results) -> int:
    """Return how many training rows, and how many test rows, a scatter plot can afford."""
    if results.schema.is_sparse or results.schema.holds_distances:
        return _MOST_SPARSE_POINTS
    affordable = _MOST_CELLS // results.schema.column_types.n_encoded
    return max(_FEWEST_POINTS, min(_MOST_POINTS, affordable))


def _list_layers(results: Results) -> list[_Layer]:
    split = results.splits[0]
    random = np.random.RandomState(0)
    n_points = count_points_to_draw(results)
    train = random.permutation(split.train)[:n_points]
    test = random.permutation(split.test)[:n_points]
    size = style.choose_marker_size(len(split.train))

    train_style = {"s": size, "alpha": 0.35 if len(test) else 0.8, "linewidths": 0}
    test_style = {"s": size, "edgecolors": "white", "linewidths": 0.3}
    layers = [
        _Layer(fill("training row"), train, len(split.train), train_style, style.GREY),
        _Layer(fill("test row"), test, len(split.test), test_style, style.INK),
    ]
    # Only drawn rows are marked, so that the marks are as frequent among them as among all.
    if results.removed:
        removed = results.removed.rows[0]
        cross = {"marker": "x", "s": size, "color": "#566270", "linewidths": 0.6}
        drawn = np.intersect1d(removed, train)
        layers.append(_Layer(fill("removed by editing"), drawn, len(removed), cross))
    if results.test:
        predictions = results.predictions
        is_wrong = predictions.y_pred != predictions.y_true
        mistakes = predictions.row[is_wrong & (predictions.split == split.number)]
        ring = {
            "marker": "o",
            "s": 3.5 * size,
            "facecolors": "none",
            "edgecolors": style.INK,
            "linewidths": 0.8,
        }
        layers.append(_Layer(fill("mistake"), np.intersect1d(mistakes, test), len(mistakes), ring))
    return [layer for layer in layers if layer.n_rows]


def _add_legends(figure: Figure, results: Results, layer_handles: dict[str, Any]) -> None:
    """Add the classes above the axes, unless they are too many, and the layers below."""
    if len(results.classes) <= _MOST_CLASSES_IN_LEGEND:
        names = shorten_distinctly(results.classes, 18)
        n_columns = style.count_legend_columns(names, _WIDTH)
        legend = figure.legend(
            style.make_class_handles(len(names)),
            names,
            loc="outside upper center",
            ncols=n_columns,
            handletextpad=0.1,
            columnspacing=1,
        )
        legend.set_title(shorten(results.schema.label, 40))
        figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(names) / n_columns))
    handles = list(layer_handles.values())
    figure.legend(handles, list(layer_handles), loc=style.BELOW_AXES, ncols=2, handletextpad=0.2)
