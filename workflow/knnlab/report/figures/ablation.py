"""Each variant's difference from the base, or if none could be tested, each experiment's score."""

from typing import Any

from matplotlib.figure import Figure

from knnlab.constants import BASE
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.report.comparison_text import describe_compared_score
from knnlab.report.figures import style
from knnlab.report.formatting import format_number
from knnlab.report.sentences import fill, translate
from knnlab.text.phrases import shorten_distinctly
from knnlab.text.tables import measure_width

_MOST_ROWS = 40
_COLOUR_AND_MARKER = {
    Verdict.BETTER: (style.GREEN, "^"),
    Verdict.WORSE: (style.RED, "v"),
    Verdict.NOT_SIGNIFICANT: (style.DARK_GREY, "o"),
}


def draw_ablation(comparison: Comparison) -> Figure:
    """Draw a row for each experiment, or for those with the largest values if they are many."""
    if comparison.has_tests:
        rows = [row for row in comparison.rows if row.variant != BASE]
        sizes = [abs(row.difference or 0) for row in rows]
    else:
        rows = comparison.rows
        sizes = [abs(row.score or 0) for row in rows]
    largest = sorted(range(len(rows)), key=lambda position: -sizes[position])[:_MOST_ROWS]
    shown = [rows[position] for position in sorted(largest)]

    names = shorten_distinctly([comparison.name_experiment(row) for row in shown], 52)
    width = max(style.ONE_COLUMN, 3.1 + style.CHARACTER_WIDTH * max(map(measure_width, names)))
    figure, axes = style.make_figure(width, 1.4 + 0.27 * len(shown))
    if comparison.has_tests:
        _plot_differences(figure, axes, comparison, shown)
    else:
        _plot_scores(axes, comparison, shown)
    style.label_rows(axes, names, size=9)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")
    if len(shown) < len(rows):
        axes.set_title(fill("The {n_shown} largest of {n:,}", n_shown=len(shown), n=len(rows)))
    return figure


def _plot_differences(
    figure: Figure, axes: Any, comparison: Comparison, rows: list[ExperimentRow]
) -> None:
    handles = {}
    for y, row in enumerate(rows):
        verdict = comparison.judge(row)
        if verdict not in _COLOUR_AND_MARKER:
            _mark_untested(axes, y)
            continue
        colour, marker = _COLOUR_AND_MARKER[verdict]
        axes.hlines(y, row.low, row.high, color=colour, lw=1.6)
        (handles[translate(verdict.value)],) = axes.plot(row.difference, y, marker, color=colour)
    axes.axvline(0, color=style.INK, lw=0.8)
    if comparison.crossed:
        template = "Difference in {score}\nfrom the base"
    else:
        template = "Difference in {score}\nfrom the base ({base})"
    base = format_number(comparison.score, comparison.rows[0].score or 0)
    score = describe_compared_score(comparison)
    axes.set_xlabel(fill(template, score=score, base=base))
    figure.legend(list(handles.values()), list(handles), loc=style.BELOW_AXES, ncols=3)


def _plot_scores(axes: Any, comparison: Comparison, rows: list[ExperimentRow]) -> None:
    for y, row in enumerate(rows):
        if row.score is None:
            _mark_untested(axes, y)
            continue
        axes.plot(row.score, y, "o", color=style.BLUE)
        if row.score_interval:
            axes.hlines(y, *row.score_interval, color=style.BLUE, lw=1.6)
    label = fill("{score} (not tested)", score=describe_compared_score(comparison))
    axes.set_xlabel(label[0].upper() + label[1:])


def _mark_untested(axes: Any, y: int) -> None:
    at_left_edge = axes.get_yaxis_transform()
    text = translate(Verdict.NOT_TESTED.value)
    axes.text(0.01, y, text, transform=at_left_edge, va="center", size=9, style="italic")
