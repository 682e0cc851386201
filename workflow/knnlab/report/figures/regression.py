"""A regression's predictions against the actual values, its residuals, and its fitted curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knnlab.arrays.types import Floats
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import SelectedModel
from knnlab.report.figures import style
from knnlab.report.figures.regions import change_k, choose_ks
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten

_MOST_POINTS = 3000
_MOST_POINTS_IN_PANEL = 600
_POINTS_ON_CURVE = 400


def _scatter_predictions(x: Floats, y: Floats) -> tuple[Figure, Any]:
    """Return a figure with a dot for each test prediction, or for a sample if they are many."""
    figure, axes = style.make_figure(height=4.2)
    shown = np.random.RandomState(0).permutation(len(x))[:_MOST_POINTS]
    size = style.choose_marker_size(len(shown))
    axes.scatter(x[shown], y[shown], s=size, color=style.BLUE, alpha=0.6, linewidths=0)
    if len(shown) < len(x):
        template = "A random {n_shown:,} of {n:,} predictions"
        axes.set_title(fill(template, n_shown=len(shown), n=len(x)), size=9)
    axes.locator_params(nbins=5)
    axes.grid()
    return figure, axes


def draw_predicted(results: Results) -> Figure:
    """Draw each test row's prediction against its actual value."""
    predictions = results.predictions
    figure, axes = _scatter_predictions(predictions.y_true, predictions.y_pred)
    limits = (*axes.get_xlim(), *axes.get_ylim())
    span = (min(limits), max(limits))
    axes.plot(span, span, color=style.INK, lw=0.8)
    label = shorten(results.schema.label, 30)
    axes.set(xlim=span, ylim=span, aspect="equal")
    axes.set_xlabel(fill("Actual {label}", label=label))
    axes.set_ylabel(fill("Predicted {label}", label=label))
    return figure


def draw_residuals(results: Results) -> Figure:
    """Draw each test row's residual against its prediction."""
    predictions = results.predictions
    residuals = predictions.y_true - predictions.y_pred
    figure, axes = _scatter_predictions(predictions.y_pred, residuals)
    axes.axhline(0, color=style.INK, lw=0.8)
    axes.set_xlabel(fill("Predicted {label}", label=shorten(results.schema.label, 30)))
    axes.set_ylabel(fill("Residual: actual minus predicted"))
    return figure


def has_one_feature(results: Results) -> bool:
    """Return whether a number is predicted from one other number, so that the fit is a curve."""
    schema = results.schema
    if results.task != "regression" or schema.is_sparse or len(schema.features) != 1:
        return False
    return schema.column_types.has_own_features and bool(schema.column_types.is_numeric.all())


def draw_fitted_curves(results: Results) -> Figure:
    """Draw the first split's curve at a small, the selected and a large k, over training rows."""
    selected = results.split_models[0].first
    model = results.assemble_first_split_model(SelectedModel([selected]))
    ks = choose_ks(selected.k, n_rows=len(model.y))
    shown = np.random.RandomState(0).permutation(len(model.y))[:_MOST_POINTS_IN_PANEL]

    figure = Figure(figsize=(style.TWO_COLUMNS, 2.8), layout="constrained")
    panels = figure.subplots(1, len(ks), sharex=True, sharey=True, squeeze=False)[0]
    for axes in panels:
        axes.scatter(model.rows[shown, 0], model.y[shown], s=7, color=style.GREY, linewidths=0)
    left, right = panels[0].get_xlim()
    x = np.linspace(left, right, _POINTS_ON_CURVE)
    for axes, k in zip(panels, ks, strict=True):
        axes.plot(
            x, change_k(model, k).predict(x[:, None], Backend()).y_pred, color=style.BLUE, lw=1.2
        )
        axes.set_title(fill("k = {k} (selected)", k=k) if k == selected.k else f"k = {k}")
        axes.set_xlabel(shorten(results.schema.names[0], 24))
        axes.locator_params(nbins=4)
    panels[0].set_ylabel(shorten(results.schema.label, 24))
    return figure
