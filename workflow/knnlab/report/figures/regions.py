"""The decision regions of a model of two features, from the first split's stored preprocessing."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from knnlab.backend.choice import Backend
from knnlab.methods.candidates import SelectedModel
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.report.figures import style
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_POINTS = 600
_LARGE_K = 151
_MOST_CLASSES_IN_LEGEND = 12
_MOST_CLASSES_WITH_BORDERS = 30
_PANEL_RESOLUTION = 70
_LOWEST_RESOLUTION = 20
_MOST_VOTES = 4e6  # Over all the cells of a grid.


def has_two_numeric_features(results: Results) -> bool:
    """Return whether the rows are points of a plane, whose regions can be drawn."""
    schema = results.schema
    if len(schema.features) != 2 or schema.is_sparse or not schema.column_types.has_own_features:
        return False
    return bool(schema.column_types.is_numeric.all())


def shade_regions(axes: Any, model: FittedModel, n_classes: int, resolution: int) -> None:
    """Shade the axes, as they stand, by the predicted class on a grid of that many cells a side.

    The borders are drawn as lines too, so that they show in grey.
    """
    votes_per_cell = max(model.selected.first.k, n_classes)
    affordable = int(math.sqrt(_MOST_VOTES / votes_per_cell))
    resolution = max(_LOWEST_RESOLUTION, min(resolution, affordable))
    left, right = axes.get_xlim()
    bottom, top = axes.get_ylim()
    centres = (np.arange(resolution) + 0.5) / resolution
    x, y = np.meshgrid(left + (right - left) * centres, bottom + (top - bottom) * centres)
    votes = model.predict(np.column_stack([x.ravel(), y.ravel()]), Backend())
    y_pred = votes.y_pred.reshape(resolution, resolution)

    class_colours = [style.get_class_colour(label) for label in range(n_classes)]
    image = to_rgba_array(class_colours, alpha=0.13)[y_pred]
    axes.imshow(image, extent=(left, right, bottom, top), origin="lower", aspect="auto", zorder=0)
    labels = np.unique(y_pred)
    if len(labels) <= _MOST_CLASSES_WITH_BORDERS:
        border_style = {"colors": style.DARK_GREY, "linewidths": 0.5, "zorder": 0.5}
        for label in labels[1:]:  # The first class's borders are those of the others.
            axes.contour(x, y, y_pred == label, [0.5], **border_style)


def draw_regions(results: Results) -> Figure:
    """Draw the regions at a small, the selected and a large k, over some training rows."""
    split = results.splits[0]
    selected = results.split_models[0].first
    model = results.assemble_first_split_model(SelectedModel([selected]))
    ks = choose_ks(selected.k, n_rows=len(model.members[0].kept))
    rows = np.random.RandomState(0).permutation(split.train)[:_MOST_POINTS]
    points = results.data.features[rows].astype(float)
    labels = split.get_labels(results.rows.labels)[rows]

    figure = Figure(figsize=(style.TWO_COLUMNS, 3.1), layout="constrained")
    panels = figure.subplots(1, len(ks), sharex=True, sharey=True, squeeze=False)[0]
    for axes in panels:  # The points set the limits that the shading then fills.
        style.scatter_by_class(axes, points, labels, s=9, linewidths=0)
    x_name, y_name = results.schema.names
    for axes, k in zip(panels, ks, strict=True):
        shade_regions(axes, change_k(model, k), len(results.classes), _PANEL_RESOLUTION)
        axes.set_title(fill("k = {k} (selected)", k=k) if k == selected.k else f"k = {k}")
        axes.set_xlabel(shorten(x_name, 24))
        axes.locator_params(nbins=4)
    panels[0].set_ylabel(shorten(y_name, 24))
    if len(results.classes) <= _MOST_CLASSES_IN_LEGEND:
        names = shorten_distinctly(results.classes, 18)
        n_columns = style.count_legend_columns(names, style.TWO_COLUMNS)
        handles = style.make_class_handles(len(names))
        figure.legend(handles, names, loc=style.BELOW_AXES, ncols=n_columns)
    return figure


def choose_ks(selected_k: int, n_rows: int) -> list[int]:
    """Return 1, the selected k and a large one. If those are only two, add one between them."""
    large_k = max(min(_LARGE_K, n_rows // 2), 2 * selected_k)
    large_k = min(n_rows, _round_up_to_odd(large_k))
    ks = {1, selected_k, large_k}
    if selected_k in (1, large_k):
        ks.add(min(n_rows, _round_up_to_odd(math.isqrt(large_k))))
    return sorted(ks)


def _round_up_to_odd(number: int) -> int:
    return number if number % 2 else number + 1


def change_k(model: FittedModel, k: int) -> FittedModel:
    """Return a model of one member with another k, on which its preprocessing does not depend."""
    (member,) = model.members
    candidate = replace(member.candidate, k=k)
    members = [replace(member, candidate=candidate)]
    return replace(model, selected=SelectedModel([candidate]), members=members)
