"""The cross-validated score at each k: a line for each setting."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from knnlab.methods.candidates import Candidate
from knnlab.methods.scores import SCORES
from knnlab.report import wording
from knnlab.report.figures import style
from knnlab.report.figures.style import COLOURS, GREY, INK, MARKERS, canvas
from knnlab.report.results import Results
from knnlab.text.phrases import shorten_distinctly

_MOST_NAMED, _MOST_GREY, _MOST_MARKED = 4, 100, 30


def _label(setting: Candidate, keys: list[str]) -> str:
    """With one key, its name too. Of several, only the values that speak for themselves."""
    if len(keys) == 1:
        return wording.settings(setting, keys)
    own = {key: wording.settings(setting, [key]) for key in keys}
    named = ("weights", "metric", "terms", *["transform"] * (setting.distance.transform != "none"))
    return ", ".join(
        text.partition(" = ")[2] if key in named else text for key, text in own.items() if text
    )


def draw(results: Results) -> Figure:
    mean, se = (values.mean(axis=0) for values in results.sweep)
    score = SCORES[results.criteria.by]
    lines: dict[Candidate, list[int]] = {}
    for number in np.flatnonzero(~np.isnan(mean)).tolist():
        lines.setdefault(replace(results.candidates[number], k=0), []).append(number)
    chosen, sign = replace(results.selected, k=0), score.sign
    ranked = sorted(
        lines, key=lambda setting: (setting != chosen, -(sign * mean[lines[setting]]).max())
    )
    named = [setting for setting in lines if setting in ranked[:_MOST_NAMED]]
    keys = [key for key in results.tuned if key != "k"] or ["weights"]
    labels = shorten_distinctly([_label(own, keys) for own in named], 56)
    columns = style.columns_for([*labels, "chosen: k = 11, 0.9999"])
    figure, axes = canvas(height=3.2 + 0.2 * (len(named) + 2) / columns)

    def ks(setting: Candidate) -> list[int]:
        return [results.candidates[number].k for number in lines[setting]]

    for place, setting in enumerate(ranked[_MOST_NAMED:][:_MOST_GREY]):
        label = None if place else f"{len(lines) - len(named):,} other settings"
        axes.plot(ks(setting), mean[lines[setting]], ".-", color=GREY, lw=0.6, ms=2, label=label)
    for place, (setting, colour) in enumerate(zip(named, COLOURS, strict=False)):
        x, y, error = ks(setting), mean[lines[setting]], se[lines[setting]]
        marker = MARKERS[place] if len(x) <= _MOST_MARKED else ""
        axes.plot(
            x,
            y,
            marker=marker,
            color=colour,
            ms=4,
            lw=1.4,
            label=labels[place],
            ls=style.DASHES[place],
        )
        shade = 0.13 if setting == chosen or len(named) <= 3 else 0.04
        if len(x) > 1:
            axes.fill_between(
                x,
                y - error,
                np.minimum(y + error, score.bounds[1]),
                color=colour,
                alpha=shade,
                lw=0,
            )
        else:
            axes.errorbar(x, y, error, color=colour, capsize=4)
    k, best = results.selected.k, mean[results.candidates.index(results.selected)]
    axes.plot(
        k, best, "*", ms=16, mfc="none", mec=INK, mew=1.3, label=f"chosen: k = {k}, {best:.4f}"
    )

    tried = sorted({results.candidates[number].k for number in results.usable})
    style.k_axis(axes, tried)
    low, high = axes.get_ylim()
    axes.set_ylim(low, min(high, 1.06 * score.bounds[1] - 0.06 * low))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set_ylabel(f"CV {results.by_words}")
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=columns)
    return figure
