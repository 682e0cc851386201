"""The critical-difference diagram: a panel for each condition."""

from typing import Any

from matplotlib.figure import Figure

from knnlab.report.figures.style import COLOURS, GREY, INK
from knnlab.report.ranking import Contest, Ranking
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_PANELS, _MOST_VARIANTS = 8, 30


def _cliques(ranks: list[float], difference: float) -> list[tuple[int, int]]:
    """The longest runs of rising ranks whose ends are nearer than the critical difference."""
    runs: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(i for i, other in enumerate(ranks) if other - rank < difference)
        if last > max([first, *(end for _, end in runs)]):
            runs.append((first, last))
    return runs


def _layout(contest: Contest) -> tuple[list[tuple[float, str]], list[tuple[int, int]], float]:
    """The variants by rank, their bars, and the panel's depth in lines."""
    assert contest.critical_difference
    ranked = sorted((row["mean_rank"], row["variant"]) for row in contest.rows)[:_MOST_VARIANTS]
    bars = _cliques([rank for rank, _ in ranked], contest.critical_difference)
    return ranked, bars, 0.5 * len(bars) + 0.4 + len(ranked)


def _panel(axes: Any, contest: Contest) -> None:
    (ranked, bars, depth), count = _layout(contest), len(contest.rows)
    lines = [depth - len(ranked) + 0.5 + number for number in range(len(ranked))]
    for line, (rank, _) in zip(lines, ranked, strict=True):
        axes.plot([rank, rank, 1], [0, line, line], color=GREY, lw=1, clip_on=False)
        axes.plot(rank, 0, "o", color=COLOURS[0], ms=5, clip_on=False, zorder=4)
    for number, (first, last) in enumerate(bars, 1):
        ends = [ranked[first][0], ranked[last][0]]
        axes.plot(
            ends, [0.5 * number] * 2, color=INK, lw=3.5, solid_capstyle="round", clip_on=False
        )
    names = shorten_distinctly([name for _, name in ranked], 40)
    axes.set_yticks(
        lines,
        [f"{name}  {rank:.2f}" for (rank, _), name in zip(ranked, names, strict=True)],
        size=9,
    )
    axes.set(xlim=(1, count), ylim=(depth, 0))
    axes.locator_params(axis="x", integer=True)
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, left=False)
    axes.spines[:].set_visible(False)
    axes.spines.top.set_visible(True)
    titles = [shorten(contest.name, 50), f"critical difference {contest.critical_difference:.2f}"]
    titles += [f"the best {len(ranked)} of {count}"] * (len(ranked) < count)
    axes.set_title("; ".join(filter(None, titles)), size=9.5, loc="right")


def draw(ranking: Ranking) -> Figure:
    contests = [contest for contest in ranking.contests if contest.critical_difference]
    shown = contests[:_MOST_PANELS]
    heights = [0.6 + 0.22 * _layout(contest)[2] for contest in shown]
    figure = Figure(figsize=(5.6, 0.35 + sum(heights)), layout="constrained")
    panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
    for axes, contest in zip(panels, shown, strict=True):
        _panel(axes, contest)
    cut = f"; the first {len(shown)} of {len(contests):,} conditions" * (shown != contests)
    figure.suptitle(f"Mean rank over {ranking.datasets:,} data sets (1 is best){cut}", size=10.5)
    return figure
