"""What learning the distance gave: each distance's score, and the features that one relies on."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.arrays.types import Numbers
from knnlab.io.table import Picture
from knnlab.methods.candidates import METRIC_OF_PARAMETER, DistanceSpec, group_by_distance
from knnlab.methods.scores import SCORES
from knnlab.report.figures import style
from knnlab.report.formatting import format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_DISTANCES = 25
_MOST_FEATURES = 20
_WIDTH = style.ONE_COLUMN + 0.4


def draw_distances(results: Results) -> Figure:
    """Draw the CV score of each distance's best candidate, with the best distance at the top."""
    assert results.cv
    score_name = results.selection_settings.by
    scores = results.candidate_scores.average()
    merits = np.nan_to_num(SCORES[score_name].sign * scores.mean, nan=-np.inf)
    best_positions = [
        max(positions, key=merits.__getitem__)
        for positions in group_by_distance(results.candidates).values()
    ]
    shown = sorted(best_positions, key=lambda position: -merits[position])[:_MOST_DISTANCES]
    weights: dict[DistanceSpec, float] = defaultdict(float)
    for member, weight in results.final_model.weights.items():
        weights[member.distance] += weight

    figure, axes = style.make_figure(_WIDTH, 1.6 + 0.28 * len(shown))
    names = []
    handles = {}
    for y, position in enumerate(shown):
        distance = results.candidates[position].distance
        name = _name_distance(distance, results.tuned_keys)
        marker_style: dict[str, Any]
        if distance in weights:
            label = fill("in the final model")
            marker_style = {"fmt": "o", "color": style.BLUE}
            if len(weights) > 1:
                name = f"{name} ({weights[distance]:.0%})"
        else:
            label = fill("not selected")
            marker_style = {"fmt": "s", "color": style.DARK_GREY, "mfc": "white"}
        names.append(name)
        handles[label] = axes.errorbar(
            scores.mean[position], y, xerr=scores.se[position], ms=5, **marker_style
        )
    if len(results.final_model.weights) > 1:
        handles[fill("the ensemble")] = axes.axvline(
            results.cv.mean, color=style.INK, lw=1, ls="--"
        )

    style.label_rows(axes, names, size=9)
    if SCORES[score_name].greater_is_better:
        template = "CV {score}\n(higher is better)"
    else:
        template = "CV {score}\n(lower is better)"
    axes.set_xlabel(fill(template, score=results.describe_score(score_name)))
    axes.locator_params(axis="x", nbins=3)
    axes.grid(axis="x")
    if len(shown) < len(best_positions):
        template = "The best {n_shown} of {n:,}"
        axes.set_title(fill(template, n_shown=len(shown), n=len(best_positions)))
    figure.legend(
        list(handles.values()), list(handles), loc=style.BELOW_AXES, ncols=3, columnspacing=1
    )
    return figure


def _name_distance(distance: DistanceSpec, tuned_keys: list[str]) -> str:
    names = [fill("no transform") if distance.transform == "none" else distance.transform]
    if "encoder" in tuned_keys:
        names.insert(
            0,
            shorten(str(distance.encoder).rpartition("/")[2], 24)
            if distance.is_encoded
            else fill("no encoder"),
        )
    if distance.dimensions is not None:
        names.append(format_value(distance.dimensions))
    names += [
        getattr(distance, key) for key in ("scaling", "metric", "editing") if key in tuned_keys
    ]
    for key in METRIC_OF_PARAMETER:
        if key in tuned_keys and getattr(distance, key) is not None:
            names.append(f"{key} = {format_value(getattr(distance, key))}")
    return ", ".join(names)


def select_top_features(results: Results) -> list[int]:
    """Return the features that the learnt distance relies on most. There is at least one."""
    importance = results.importance
    top = np.argsort(-importance.mean, kind="stable")[:_MOST_FEATURES]
    return [int(feature) for feature in top if importance.high[feature] > 0] or [0]


def draw_importance(results: Results) -> Figure:
    """Draw the top features' importance with its range over the folds, or each pixel's."""
    if results.schema.picture:
        return _draw_pixel_importance(results, results.schema.picture)
    shown = select_top_features(results)
    importance = results.importance
    names = results.schema.column_names
    figure, axes = style.make_figure(_WIDTH, 1.2 + 0.24 * len(shown))
    ys = range(len(shown))
    axes.barh(ys, importance.mean[shown], color=style.SKY_BLUE, height=0.7)
    axes.hlines(ys, importance.low[shown], importance.high[shown], color=style.INK, lw=1.2)
    style.label_rows(axes, shorten_distinctly([names[feature] for feature in shown], 32))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(fill("Share of the variance"))
    axes.grid(axis="x")
    if len(shown) < len(names):
        if results.is_text:
            template = "The first {n_shown} of {n:,} terms"
        else:
            template = "The first {n_shown} of {n:,} features"
        axes.set_title(fill(template, n_shown=len(shown), n=len(names)))
    return figure


def _draw_pixel_importance(results: Results, picture: Picture) -> Figure:
    """Draw each pixel's importance in its place, summed over the colours. Unused ones are grey."""
    shape = (picture.height, picture.width, picture.channels)

    def sum_by_pixel(values: Numbers) -> Numbers:
        return np.asarray(values.reshape(shape, order="F" if picture.by_columns else "C").sum(2))

    importance = results.importance
    is_unused = sum_by_pixel(importance.n_selected) == 0
    shares = np.where(is_unused, np.nan, sum_by_pixel(importance.mean))
    figure, axes = style.make_figure()
    axes.set_facecolor(style.GREY)
    image = axes.imshow(shares, cmap="viridis", vmin=0, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    figure.colorbar(image, format=PercentFormatter(1), label=fill("Share of the variance"))
    return figure
