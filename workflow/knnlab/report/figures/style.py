"""The look that the figures share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from knnlab.arrays.types import Floats, Ints
from knnlab.text.phrases import make_printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three of Paul Tol's.
COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#D55E00",
    "#56B4E9",
    "#332288",
    "#999933",
    "#882255",
    "#44AA99",
)
MARKERS = "os^DvP<X>*"
DASHES = ("-", "--", "-.", ":")
GREY, DARK_GREY, INK = "#B4BAC1", "#6B7683", "#1C2530"
# In inches. At one column's width, the text of a figure of WIDTH is still 7 points or so.
WIDTH, WIDE, DPI = 4.6, 7.0, 200
_DEFAULT_FONT = "DejaVu Sans"  # Comes with matplotlib.
_GOOD_FONTS = ("notosanscjk-regular", "msyh.", "pingfang", "notosans", "wqy")


def fonts_for(texts: list[str]) -> tuple[list[str], list[str]]:
    """Font families that cover the texts, and the characters that none does."""
    needed = {
        ord(c)
        for text in texts
        for c in make_printable(text)
        if not c.isascii() and c.isprintable()
    }
    families = [_DEFAULT_FONT]
    if needed:
        needed -= FT2Font(font_manager.findfont(_DEFAULT_FONT)).get_charmap().keys()

    def preference(path: str) -> tuple[list[bool], bool, str]:
        return (
            [name not in path.lower() for name in _GOOD_FONTS],
            "regular" not in path.lower(),
            path,
        )

    # The system is asked, as matplotlib's own list lacks fonts installed since it was made.
    for path in sorted(font_manager.findSystemFonts(), key=preference) if needed else []:
        with suppress(RuntimeError, OSError):
            font = FT2Font(path)
            if font.scalable and (covered := needed & font.get_charmap().keys()):
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                needed -= covered
        if not needed:
            break
    return families, sorted(map(chr, needed))


@contextmanager
def paper(fonts: list[str]) -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # A user's matplotlibrc is in no key, so it must change no figure.
        matplotlib.rc("font", family=fonts, size=10)
        matplotlib.rc("text", parse_math=False)
        matplotlib.rc("figure", dpi=DPI)
        matplotlib.rc("axes", titlesize=10.5, titlelocation="left", axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#E4E8EC")
        matplotlib.rc("legend", frameon=False, fontsize=9)
        matplotlib.rc("svg", fonttype="none", hashsalt="knnlab")
        # Type 42 is TrueType, which a further font, such as one for Chinese, need not be.
        matplotlib.rc("pdf", fonttype=3 if fonts[1:] else 42)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One finding says so instead.
        yield


def canvas(
    width: float = WIDTH, height: float = 3.6, projection: str | None = None
) -> tuple[Figure, Any]:
    """A figure and its axes, whose type depends on the projection."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot(projection=projection)


def columns_for(labels: Sequence[str], width: float = WIDTH) -> int:
    """How many columns of a legend fit across a figure."""
    return max(1, min(len(labels), int(width / (0.55 + 0.07 * max(map(len, labels))))))


def k_axis(axes: Any, ks: list[int]) -> None:
    if len(ks) > 2 and ks[-1] > 4 * ks[(len(ks) - 1) // 2]:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    elif len(ks) <= 11 and ks[-1] < 100:
        axes.set_xticks(ks)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_xlabel("Number of neighbours, k")


def colour_of(label: int) -> str:
    """With its marker, it tells 100 classes apart; the first ten by the marker alone."""
    return COLOURS[(label + label // len(MARKERS)) % len(COLOURS)]


def by_class(axes: Any, points: Floats, labels: Ints, **look: Any) -> None:
    colours, shapes = np.array(list(map(colour_of, labels.tolist()))), labels % len(MARKERS)
    for shape in np.unique(shapes):
        axes.scatter(
            *points[shapes == shape].T, c=colours[shapes == shape], marker=MARKERS[shape], **look
        )


def class_marks(classes: int) -> list[Line2D]:
    """For a legend."""
    return [
        Line2D([], [], ls="", marker=MARKERS[i % len(MARKERS)], color=colour_of(i), ms=5.5)
        for i in range(classes)
    ]
