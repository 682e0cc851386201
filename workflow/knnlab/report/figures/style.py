"""The look that the figures share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from knnlab.arrays.types import Floats, Ints
from knnlab.report.sentences import fill
from knnlab.text.tables import measure_width

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some of Paul Tol's.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
BLUE, ORANGE, GREEN, PINK, RED, SKY_BLUE = COLOURS[:6]
GREY = "#B4BAC1"
DARK_GREY = "#6B7683"
INK = "#1C2530"
MARKERS = "os^DvP<X>*"
DASHES = ("-", "--", "-.", ":")
# In inches. At the width of a paper's column, the text of such a figure is still about 7 points.
ONE_COLUMN = 4.6
TWO_COLUMNS = 7.0
CHARACTER_WIDTH = 0.075  # In inches, at 9 points.
DPI = 200
BELOW_AXES: Any = "outside lower center"  # Where a legend goes.


@contextmanager
def use_style(font_families: list[str]) -> Iterator[None]:
    """Set Matplotlib's parameters for the figures that are drawn and saved within the block."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # A user's matplotlibrc is in no key, so it must change no figure.
        matplotlib.rc("font", family=font_families, size=10)
        matplotlib.rc("text", parse_math=False)
        matplotlib.rc("figure", dpi=DPI)
        matplotlib.rc("axes", titlesize=10.5, titlelocation="left", axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#E4E8EC")
        matplotlib.rc("legend", frameon=False, fontsize=9)
        matplotlib.rc("svg", fonttype="none", hashsalt="knnlab")
        # Type 42 is TrueType, which a further font, such as one for Chinese, need not be.
        matplotlib.rc("pdf", fonttype=3 if len(font_families) > 1 else 42)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One finding says so instead.
        yield


def make_figure(
    width: float = ONE_COLUMN, height: float = 3.6, projection: str | None = None
) -> tuple[Figure, Any]:
    """Return a figure and its axes, whose type depends on the projection."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot(projection=projection)


def count_legend_columns(labels: Sequence[str], width: float = ONE_COLUMN) -> int:
    """Return how many columns of a legend fit across a figure of that width."""
    entry_width = 0.55 + 0.07 * max(map(measure_width, labels))
    return max(1, min(len(labels), int(width / entry_width)))


def label_rows(axes: Any, names: list[str], **text_style: Any) -> None:
    """Name the rows of a chart whose row i is drawn at y = i, with the first at the top."""
    axes.set_yticks(range(len(names)), names, **text_style)
    axes.set_ylim(len(names) - 0.4, -0.6)


def format_k_axis(axes: Any, ks: list[int]) -> None:
    """Make the x axis that of the increasing `ks`, on a log scale if they grow geometrically."""
    median_k = ks[(len(ks) - 1) // 2]
    if len(ks) > 2 and ks[-1] > 4 * median_k:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    elif len(ks) <= 11 and ks[-1] < 100:
        axes.set_xticks(ks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_xlabel(fill("Number of neighbours, k"))


def choose_marker_size(n_points: int) -> float:
    """Return the area of a dot, which is smaller the more dots there are."""
    return float(np.clip(300 / np.sqrt(n_points), 8, 32))


def get_class_colour(label: int) -> str:
    """Return a class's colour. With the markers, the colours tell 100 classes apart."""
    return COLOURS[(label + label // len(MARKERS)) % len(COLOURS)]


def scatter_by_class(axes: Any, points: Floats, labels: Ints, **marker_style: Any) -> None:
    """Draw the points (rows, axes), each with its class's colour and marker."""
    colours = np.array([get_class_colour(label) for label in labels.tolist()])
    markers = labels % len(MARKERS)
    for marker in np.unique(markers):
        rows = markers == marker
        axes.scatter(*points[rows].T, c=colours[rows], marker=MARKERS[marker], **marker_style)


def make_class_handles(n_classes: int) -> list[Line2D]:
    """Return each class's symbol for a legend."""
    handles = []
    for label in range(n_classes):
        marker = MARKERS[label % len(MARKERS)]
        handles.append(Line2D([], [], ls="", marker=marker, color=get_class_colour(label), ms=5.5))
    return handles
