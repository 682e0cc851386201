"""The cross-validated score at each k, with a line for each combination of the other settings."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knnlab.arrays.types import Floats
from knnlab.methods.candidates import Candidate
from knnlab.methods.scores import SCORES
from knnlab.report.descriptions import get_shown_settings
from knnlab.report.figures import style
from knnlab.report.formatting import format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten_distinctly

_MOST_NAMED_LINES = 4
_MOST_GREY_LINES = 100
_MOST_MARKED_POINTS = 30
_MOST_SHADED_LINES = 3
_KEYS_WITH_TELLING_VALUES = ("weights", "metric", "terms", "transform", "estimate")


@dataclass(frozen=True, eq=False)
class _Line:
    """The scores at the `ks` of the candidates that have these `settings`, whatever their k."""

    settings: Candidate
    ks: list[int]
    mean: Floats
    se: Floats


def draw_cv_curve(results: Results) -> Figure:
    """Draw the selected model's line and the best few others in colour, and the rest in grey."""
    score_name = results.selection_settings.by
    score = SCORES[score_name]
    selected = results.final_model.first
    lines = _collect_lines(results)
    selected_line = next(line for line in lines if line.settings == replace(selected, k=0))
    ranked = sorted(
        lines, key=lambda line: (line is not selected_line, -(score.sign * line.mean).max())
    )
    named = [line for line in lines if line in ranked[:_MOST_NAMED_LINES]]
    others = ranked[_MOST_NAMED_LINES:]

    keys = [key for key in results.tuned_keys if key != "k"] or ["weights"]
    labels = shorten_distinctly([_label_settings(line.settings, keys) for line in named], 56)
    selected_score = selected_line.mean[selected_line.ks.index(selected.k)]
    selected_label = fill(
        "selected: k = {k}, {score}", k=selected.k, score=format_number(score_name, selected_score)
    )
    n_columns = style.count_legend_columns([*labels, selected_label])
    figure, axes = style.make_figure(height=3.2 + 0.2 * (len(named) + 2) / n_columns)

    for number, line in enumerate(others[:_MOST_GREY_LINES]):
        label = fill("{n:,} other settings", n=len(others)) if number == 0 else None
        axes.plot(line.ks, line.mean, ".-", color=style.GREY, lw=0.6, ms=2, label=label)
    highest_score = score.bounds[1]
    for number, line in enumerate(named):
        is_prominent = line is selected_line or len(named) <= _MOST_SHADED_LINES
        _plot_line(axes, line, number, labels[number], is_prominent, highest_score)
    star = {"ms": 16, "mfc": "none", "mec": style.INK, "mew": 1.3}
    axes.plot(selected.k, selected_score, "*", label=selected_label, **star)

    ks = sorted({results.candidates[position].k for position in results.usable_candidates})
    style.format_k_axis(axes, ks)
    low, high = axes.get_ylim()
    axes.set_ylim(low, min(high, 1.06 * highest_score - 0.06 * low))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set_ylabel(fill("CV {score}", score=results.describe_score(score_name)))
    axes.grid(axis="y")
    figure.legend(loc=style.BELOW_AXES, ncols=n_columns)
    return figure


def _collect_lines(results: Results) -> list[_Line]:
    """Return the lines, averaged over the splits. Their `settings` have k = 0."""
    scores = results.candidate_scores.average()
    positions_by_settings: dict[Candidate, list[int]] = {}
    for position in np.flatnonzero(~np.isnan(scores.mean)).tolist():
        settings = replace(results.candidates[position], k=0)
        positions_by_settings.setdefault(settings, []).append(position)
    lines = []
    for settings, positions in positions_by_settings.items():
        ks = [results.candidates[position].k for position in positions]
        lines.append(_Line(settings, ks, scores.mean[positions], scores.se[positions]))
    return lines


def _label_settings(settings: Candidate, keys: list[str]) -> str:
    """Return the values of those keys. Of several, any that speaks for itself loses its key."""
    labels = []
    for key, value in get_shown_settings(settings, keys).items():
        is_telling = len(keys) > 1 and key in _KEYS_WITH_TELLING_VALUES and value != "none"
        labels.append(value if is_telling else f"{key} = {value}")
    return ", ".join(labels)


def _plot_line(
    axes: Any, line: _Line, number: int, label: str, is_prominent: bool, highest_score: float
) -> None:
    """Plot a line in the style of that number, with a band of one standard error."""
    colour = style.COLOURS[number]
    marker = style.MARKERS[number] if len(line.ks) <= _MOST_MARKED_POINTS else ""
    dashes = style.DASHES[number]
    axes.plot(line.ks, line.mean, marker=marker, color=colour, ms=4, lw=1.4, label=label, ls=dashes)
    if len(line.ks) == 1:
        axes.errorbar(line.ks, line.mean, line.se, color=colour, capsize=4)
        return
    low = line.mean - line.se
    high = np.minimum(line.mean + line.se, highest_score)
    axes.fill_between(line.ks, low, high, color=colour, alpha=0.13 if is_prominent else 0.04, lw=0)
