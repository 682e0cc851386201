"""The look that the figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from knnlab.common.text import printable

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
MARKERS = "osD^vP<>Xh"
GREY, DARK_GREY, INK = "#B4BAC1", "#6B7683", "#1C2530"
_DEFAULT_FONT = "DejaVu Sans"  # Comes with matplotlib.
_GOOD_FONTS = ("notosanscjk-regular", "msyh.", "pingfang", "notosans", "wqy")


def fonts_for(texts: list[str]) -> tuple[list[str], list[str]]:
    """Font families that cover the texts, and the characters that none does."""
    needed = {
        ord(c) for text in texts for c in printable(text) if not c.isascii() and c.isprintable()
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
        matplotlib.rc("figure", dpi=200)
        matplotlib.rc("axes", titlesize=10.5, titlelocation="left", axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="#E4E8EC")
        matplotlib.rc("legend", frameon=False, fontsize=9)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One finding says so instead.
        yield


def canvas(
    width: float = 6.4, height: float = 4.2, projection: str | None = None
) -> tuple[Figure, Any]:
    """A figure and its axes, whose type depends on the projection."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot(projection=projection)
