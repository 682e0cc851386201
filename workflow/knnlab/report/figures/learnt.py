"""What learning the distance gave: each space's score, and the features that one relies on."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.methods.scores import SCORES
from knnlab.report.comparison import value_text
from knnlab.report.figures.style import COLOURS, DARK_GREY, INK, WIDTH, canvas
from knnlab.report.results import Results
from knnlab.text.phrases import shorten_distinctly

_MOST_SPACES, _MOST_FEATURES = 25, 20


def top_features(results: Results) -> list[int]:
    order = np.argsort(-results.importance[0], kind="stable")[:_MOST_FEATURES]
    return [int(i) for i in order if results.importance[2, i] > 0] or [0]


def spaces(results: Results) -> Figure:
    (mean, se), score = (own.mean(axis=0) for own in results.sweep), SCORES[results.criteria.by]
    merit = np.nan_to_num(score.sign * mean, nan=-np.inf)
    bests = [max(numbers, key=merit.__getitem__) for numbers in results.spaces.values()]
    shown = sorted(bests, key=lambda number: -merit[number])[:_MOST_SPACES]
    figure, axes = canvas(WIDTH + 0.4, 1.6 + 0.28 * len(shown))
    shares, names, handles = (
        {pick.distance: own for pick, own in results.choice.weights.items()},
        [],
        {},
    )
    for place, number in enumerate(shown):
        own = results.candidates[number]
        details = [value_text(own.distance.dimensions)] * (own.distance.dimensions is not None)
        details += [
            str(own.to_keys()[key])
            for key in ("scaling", "metric", "editing")
            if key in results.tuned
        ]
        names.append(", ".join([own.distance.transform.replace("none", "no transform"), *details]))
        is_chosen = own.distance in shares
        names[-1] += f" ({shares[own.distance]:.0%})" if is_chosen and len(shares) > 1 else ""
        look = (
            {"fmt": "o", "color": COLOURS[0]}
            if is_chosen
            else {"fmt": "s", "color": DARK_GREY, "mfc": "white"}
        )
        label = "in the kept model" if is_chosen else "not chosen"
        handles[label] = axes.errorbar(mean[number], place, xerr=se[number], ms=5, **look)
    if len(shares) > 1 and results.cv:
        handles["the blend"] = axes.axvline(results.cv["mean"], color=INK, lw=1, ls="--")
    axes.set_yticks(range(len(shown)), names, size=9)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    better = "higher" if score.greater_is_better else "lower"
    axes.set_xlabel(f"CV {results.by_words}\n({better} is better)")
    axes.locator_params(axis="x", nbins=3)
    axes.grid(axis="x")
    if len(shown) < len(bests):
        axes.set_title(f"The best {len(shown)} of {len(bests):,}")
    figure.legend(
        list(handles.values()), list(handles), loc="outside lower center", ncols=3, columnspacing=1
    )
    return figure


def importance(results: Results) -> Figure:
    shown, names = top_features(results), results.schema.column_names
    (mean, low, high), places = results.importance[:, shown], range(len(shown))
    figure, axes = canvas(WIDTH + 0.4, 1.2 + 0.24 * len(shown))
    axes.barh(places, mean, color=COLOURS[5], height=0.7)
    axes.hlines(places, low, high, color=INK, lw=1.2)
    axes.set_yticks(places, shorten_distinctly([names[i] for i in shown], 32))
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel("Share of the variance")
    axes.grid(axis="x")
    if len(shown) < len(names):
        axes.set_title(
            f"The first {len(shown)} of {len(names):,} "
            f"{'terms' if results.schema.cuts else 'features'}"
        )
    return figure
