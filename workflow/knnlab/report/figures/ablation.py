"""Each variant's difference from the base, or where none is paired with it, the scores."""

from matplotlib.figure import Figure

from knnlab.common.text import shorten
from knnlab.report import wording
from knnlab.report.figures.style import COLOURS, INK, canvas
from knnlab.report.results import Results

_MOST_VARIANTS = 40
_LOOKS = {
    "better": (COLOURS[2], "^"),
    "worse": (COLOURS[4], "v"),
    "not different": ("#6B7683", "o"),
}


def draw(results: Results) -> Figure:
    name, rows = results.score_words, results.comparison
    paired = any("p" in row for row in rows)
    everything = rows[1:] if paired else rows
    largest = sorted(
        everything, key=lambda row: -abs(row.get("difference", 0) if paired else row["score"] or 0)
    )
    shown = [row for row in everything if row in largest[:_MOST_VARIANTS]]
    figure, axes = canvas(7, 1.5 + 0.27 * len(shown))
    handles = {}
    for place, row in enumerate(shown):
        if "p" in row:
            colour, marker = _LOOKS[verdict := wording.verdict(row, results.score)]
            axes.hlines(place, row["low"], row["high"], color=colour, lw=1.6)
            (handles[verdict],) = axes.plot(row["difference"], place, marker, color=colour)
        elif paired or row["score"] is None:
            where = axes.get_yaxis_transform()
            axes.text(
                0.01, place, "not tested", transform=where, va="center", size=8, style="italic"
            )
        else:
            axes.plot(row["score"], place, "o", color=COLOURS[0])
    axes.set_yticks(range(len(shown)), [shorten(row["variant"], 48) for row in shown], size=9)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x")
    if paired:
        axes.axvline(0, color=INK, lw=0.8)
        axes.set_xlabel(f"Difference in {name} from the base ({rows[0]['score']:.3f})")
        figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=3)
    else:
        axes.set_xlabel(f"{name[0].upper()}{name[1:]} (not tested)")
    if len(shown) < len(everything):
        axes.set_title(f"The {len(shown)} largest of {len(everything):,}")
    return figure
