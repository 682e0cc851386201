"""Each variant's difference from the base, or where none is paired with it, the scores."""

from matplotlib.figure import Figure

from knnlab.constants import BASE
from knnlab.report.comparison import Comparison
from knnlab.report.figures.style import COLOURS, INK, WIDTH, canvas
from knnlab.text.phrases import shorten_distinctly

_MOST_VARIANTS = 40
_LOOKS = {
    "better": (COLOURS[2], "^"),
    "worse": (COLOURS[4], "v"),
    "not different": ("#6B7683", "o"),
}


def draw(comparison: Comparison) -> Figure:
    name, rows = comparison.words, comparison.rows
    paired = any("p" in row for row in rows)
    everything = [row for row in rows if not paired or row["variant"] != BASE]
    largest = sorted(
        everything, key=lambda row: -abs(row.get("difference", 0) if paired else row["score"] or 0)
    )
    shown = [row for row in everything if row in largest[:_MOST_VARIANTS]]
    names = shorten_distinctly(list(map(comparison.name, shown)), 52)
    figure, axes = canvas(max(WIDTH, 3.1 + 0.075 * max(map(len, names))), 1.4 + 0.27 * len(shown))
    handles = {}
    for place, row in enumerate(shown):
        if "p" in row:
            colour, marker = _LOOKS[verdict := comparison.verdict(row)]
            axes.hlines(place, row["low"], row["high"], color=colour, lw=1.6)
            (handles[verdict],) = axes.plot(row["difference"], place, marker, color=colour)
        elif paired or row["score"] is None:
            where = axes.get_yaxis_transform()
            axes.text(
                0.01, place, "not tested", transform=where, va="center", size=9, style="italic"
            )
        else:
            axes.plot(row["score"], place, "o", color=COLOURS[0])
            if "score_low" in row:
                axes.hlines(place, row["score_low"], row["score_high"], color=COLOURS[0], lw=1.6)
    axes.set_yticks(range(len(shown)), names, size=9)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")
    if paired:
        axes.axvline(0, color=INK, lw=0.8)
        base = "" if comparison.crossed else f" ({rows[0]['score']:.3f})"
        axes.set_xlabel(f"Difference in {name}\nfrom the base{base}")
        figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=3)
    else:
        axes.set_xlabel(f"{name[0].upper()}{name[1:]} (not tested)")
    if len(shown) < len(everything):
        axes.set_title(f"The {len(shown)} largest of {len(everything):,}")
    return figure
