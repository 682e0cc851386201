"""The critical-difference diagram of Demšar (2006), with a panel for each condition."""

from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from knnlab.report.comparison import name_variant
from knnlab.report.figures import style
from knnlab.report.ranking import ConditionRanks, Ranking
from knnlab.report.sentences import fill, join_clauses
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_PANELS = 8
_MOST_VARIANTS = 30
_BAR_SPACING = 0.5  # In lines of text.


@dataclass(frozen=True)
class _Panel:
    """A condition's best variants by rising `ranks`, and the `bars` that join runs of them."""

    condition: ConditionRanks
    names: list[str]
    ranks: list[float]
    bars: list[tuple[int, int]]

    @property
    def depth(self) -> float:
        """The panel's height in lines of text."""
        return _BAR_SPACING * len(self.bars) + 0.4 + len(self.ranks)


def draw_ranks(ranking: Ranking) -> Figure:
    """Draw the mean ranks under each condition that has two or more variants."""
    conditions = [condition for condition in ranking.conditions if condition.critical_difference]
    panels = [_lay_out_panel(condition) for condition in conditions[:_MOST_PANELS]]
    heights = [0.6 + 0.22 * panel.depth for panel in panels]
    figure = Figure(figsize=(5.6, 0.35 + sum(heights)), layout="constrained")
    all_axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw_panel(axes, panel)
    if len(panels) < len(conditions):
        template = (
            "Mean rank over {n_datasets:,} data sets (1 is best); the first {n_shown} of {n:,} "
            "conditions"
        )
    else:
        template = "Mean rank over {n_datasets:,} data sets (1 is best)"
    title = fill(template, n_datasets=ranking.n_datasets, n_shown=len(panels), n=len(conditions))
    figure.suptitle(title, size=10.5)
    return figure


def _lay_out_panel(condition: ConditionRanks) -> _Panel:
    assert condition.critical_difference
    by_rank = sorted(condition.variants, key=lambda ranked: (ranked.mean_rank, ranked.variant))
    shown = by_rank[:_MOST_VARIANTS]
    ranks = [ranked.mean_rank for ranked in shown]
    bars = _find_cliques(ranks, condition.critical_difference)
    return _Panel(condition, [name_variant(ranked.variant) for ranked in shown], ranks, bars)


def _find_cliques(ranks: list[float], critical_difference: float) -> list[tuple[int, int]]:
    """Return the ends of the longest runs of rising ranks within the critical difference."""
    cliques = []
    previous_last = 0
    for first, rank in enumerate(ranks):
        last = max(i for i, other in enumerate(ranks) if other - rank < critical_difference)
        if last > max(first, previous_last):
            cliques.append((first, last))
            previous_last = last
    return cliques


def _draw_panel(axes: Any, panel: _Panel) -> None:
    first_y = panel.depth - len(panel.ranks) + 0.5
    ys = [first_y + number for number in range(len(panel.ranks))]
    for y, rank in zip(ys, panel.ranks, strict=True):
        axes.plot([rank, rank, 1], [0, y, y], color=style.GREY, lw=1, clip_on=False)
        axes.plot(rank, 0, "o", color=style.BLUE, ms=5, clip_on=False, zorder=4)
    for number, (first, last) in enumerate(panel.bars, 1):
        ends = [panel.ranks[first], panel.ranks[last]]
        y = _BAR_SPACING * number
        axes.plot(ends, [y, y], color=style.INK, lw=3.5, solid_capstyle="round", clip_on=False)

    condition = panel.condition
    n_variants = len(condition.variants)
    names = shorten_distinctly(panel.names, 40)
    labels = [f"{name}  {rank:.2f}" for name, rank in zip(names, panel.ranks, strict=True)]
    axes.set_yticks(ys, labels, size=9)
    axes.set(xlim=(1, n_variants), ylim=(panel.depth, 0))
    axes.locator_params(axis="x", integer=True)
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, left=False)
    axes.spines[:].set_visible(False)
    axes.spines.top.set_visible(True)

    titles = [shorten(condition.name, 50)] if condition.name else []
    titles.append(fill("critical difference {value:.2f}", value=condition.critical_difference))
    if len(names) < n_variants:
        titles.append(fill("the best {n_shown} of {n}", n_shown=len(names), n=n_variants))
    axes.set_title(join_clauses(titles), size=9.5, loc="right")
