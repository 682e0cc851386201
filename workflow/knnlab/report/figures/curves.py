"""The test score against each numeric key that is varied or crossed."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogLocator, NullLocator

from knnlab.constants import BASE
from knnlab.report.comparison import Comparison, spelt
from knnlab.report.figures.style import COLOURS, DASHES, MARKERS, WIDE, WIDTH, columns_for
from knnlab.store.files import Json
from knnlab.text.phrases import shorten_distinctly

_SIZE = "split.train_size"
_MOST_PANELS, _MOST_KEYS, _COLUMNS = 30, 4, 3
Lines = dict[str, list[tuple[float, Json]]]  # For each label, the places along x and their rows.


def _lines(comparison: Comparison, rows: list[Json], key: str) -> Lines:
    """The rows that differ in nothing but that key are one line."""
    lines: Lines = {}
    for row in rows:
        x = row["training_rows"] if key == _SIZE else row["values"].get(key)
        if isinstance(x, int | float) and row["score"] is not None:
            rest = [own for own in row["changed"] if own != key]
            name = row["variant"] if rest == row["changed"] else spelt(row["values"], rest) or BASE
            others = spelt(row["values"], (own for own in comparison.crossed if own != key))
            lines.setdefault(", ".join(filter(None, [name, others])), []).append((x, row))
    return {
        label: sorted(points, key=lambda point: point[0])
        for label, points in lines.items()
        if len({x for x, _ in points}) > 1
    }


def panels(comparison: Comparison) -> dict[str, dict[str, Lines]]:
    """For each key that makes a curve, each data set's lines. A seed is no quantity."""
    datasets: dict[str, list[Json]] = {}
    for row in comparison.rows:
        datasets.setdefault(row["dataset"], []).append(row)
    found = {
        key: {
            name: own for name, rows in datasets.items() if (own := _lines(comparison, rows, key))
        }
        for key in comparison.keys
        if not key.endswith(".seed")
    }
    return {key: own for key, own in found.items() if own}


def _panel(axes: Any, lines: Lines, labels: list[str], handles: dict[str, Any]) -> None:
    for number, label in enumerate(labels):
        if label not in lines:
            continue
        x, colour = [x for x, _ in lines[label]], COLOURS[number]
        y, low, high = (
            [row.get(field, np.nan) for _, row in lines[label]]
            for field in ("score", "score_low", "score_high")
        )
        (handles[label],) = axes.plot(
            x,
            y,
            marker=MARKERS[number],
            color=colour,
            ms=4,
            lw=1.3,
            ls=DASHES[number % len(DASHES)],
        )
        axes.fill_between(x, low, high, color=colour, alpha=0.3 / (1 + len(labels) / 2), lw=0)
    places = sorted({x for points in lines.values() for x, _ in points})
    if len(places) > 2 and places[0] > 0 and places[-1] > 5 * places[(len(places) - 1) // 2]:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 3) if places[-1] < 300 * places[0] else (1,))
        )
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.locator_params(axis="x", nbins=5, integer=places[-1] > 5)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(axis="y")


def _labels(datasets: dict[str, Lines]) -> list[str]:
    return list(dict.fromkeys(label for lines in datasets.values() for label in lines))


def _legend(datasets: dict[str, Lines], width: float) -> tuple[list[str], int]:
    """The names of the lines that are drawn, and the columns that they take."""
    names = shorten_distinctly(_labels(datasets)[: len(COLOURS)], int(13 * width) - 8)
    return names, columns_for(names, width)


def _height(datasets: dict[str, Lines], width: float) -> float:
    names, columns = _legend(datasets, width)
    legend = 0.22 * -(-len(names) // columns)
    return legend + (3.1 if len(datasets) == 1 else 0.5 + 2.1 * -(-len(datasets) // _COLUMNS))


def _section(
    figure: SubFigure, key: str, datasets: dict[str, Lines], total: int, y: str, width: float
) -> None:
    everything, handles = _labels(datasets), dict[str, Any]()
    labels, columns = everything[: len(COLOURS)], min(_COLUMNS, len(datasets))
    for number, (name, lines) in enumerate(
        zip(shorten_distinctly(list(datasets), 24), datasets.values(), strict=True)
    ):
        axes = figure.add_subplot(-(-len(datasets) // columns), columns, number + 1)
        _panel(axes, lines, labels, handles)
        axes.set_title(name * (total > 1))
        axes.set_ylabel(y * (number % columns == 0))
        is_lowest = number + columns >= len(datasets)
        axes.set_xlabel(("Training rows" if key == _SIZE else key) * is_lowest)
    cut = [f"{len(labels)} of {len(everything):,} lines"] * (labels != everything)
    cut += [f"{len(datasets)} of {total:,} data sets"] * (len(datasets) < total)
    if cut:
        figure.suptitle(f"The first {' and '.join(cut)}", size=9)
    if everything != [BASE]:
        names, columns = _legend(datasets, width)
        figure.legend(
            [handles[own] for own in labels], names, loc="outside lower center", ncols=columns
        )


def draw(comparison: Comparison) -> Figure:
    keys = dict(list(panels(comparison).items())[:_MOST_KEYS])
    shown = {key: dict(list(keys[key].items())[: _MOST_PANELS // len(keys)]) for key in keys}
    width = WIDE if any(len(own) > 1 for own in shown.values()) else WIDTH
    heights, words = [_height(own, width) for own in shown.values()], comparison.words
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    sections = figure.subfigures(len(keys), squeeze=False, height_ratios=heights)[:, 0]
    measured = "/".join(comparison.distinct("measured_on")).capitalize().replace("Cv", "CV")
    for section, key in zip(sections, keys, strict=True):
        _section(
            section,
            key,
            shown[key],
            len(keys[key]),
            f"{measured} {words}" if len(words) < 20 else f"{measured} score",
            width,
        )
    return figure
