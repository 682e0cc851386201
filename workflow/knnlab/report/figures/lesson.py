"""The classic lesson on k: a small one fits noise, and a large one blurs."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.diagnostics.training_error import ErrorCurves as Errors
from knnlab.methods.candidates import SelectedModel
from knnlab.report.figures import style
from knnlab.report.figures.regions import shade
from knnlab.report.figures.style import COLOURS, canvas
from knnlab.report.results import Results
from knnlab.store import arrays
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_POINTS, _LARGE_K, _MOST_NAMED = 600, 151, 12


def errors(results: Results) -> Figure:
    own, (figure, axes) = arrays.load(results.inputs["select"], Errors), canvas()
    axes.plot(
        own.ks, own.training, "s--", color=COLOURS[1], ms=4, label="training rows", clip_on=False
    )
    axes.plot(
        own.ks,
        own.validation,
        "o-",
        color=COLOURS[0],
        ms=4,
        label="cross-validation",
        clip_on=False,
    )
    style.k_axis(axes, own.ks.tolist())
    axes.set_ylim(0, max(0.01, 1.08 * own.validation.max(), 1.08 * own.training.max()))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Error, with equal votes")
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def has_regions(results: Results) -> bool:
    schema = results.schema
    return len(schema.features) == 2 and not schema.is_sparse and not schema.levels.any()


def regions(results: Results) -> Figure:
    part, chosen = results.parts[0], results.choices[0].first
    model = results.first_classifier(SelectedModel([chosen]))
    most = len(model.members[0].kept)
    large = min(most, max(min(_LARGE_K, most // 2), 2 * chosen.k) | 1)
    ks = sorted(
        {1, chosen.k, large}
        | ({min(most, int(large**0.5) | 1)} if chosen.k in (1, large) else set())
    )
    rows = np.random.RandomState(0).permutation(part.train)[:_MOST_POINTS]
    points, labels = (
        results.features.values[rows].astype(float),
        part.get_labels(results.rows.labels)[rows],
    )
    figure = Figure(figsize=(style.WIDE, 3.1), layout="constrained")
    panels = figure.subplots(1, len(ks), sharex=True, sharey=True, squeeze=False)[0]
    for axes in panels:
        style.by_class(axes, points, labels, s=9, linewidths=0)
    for axes, k in zip(panels, ks, strict=True):
        pick = replace(chosen, k=k)
        members = [replace(model.members[0], candidate=pick)]
        shade(axes, replace(model, selected=SelectedModel([pick]), members=members), 70)
        axes.set_title(f"k = {k}" + " (chosen)" * (k == chosen.k))
        axes.set_xlabel(shorten(results.schema.names[0], 24))
        axes.locator_params(nbins=4)
    panels[0].set_ylabel(shorten(results.schema.names[1], 24))
    if len(results.classes) <= _MOST_NAMED:
        names = shorten_distinctly(results.classes, 18)
        figure.legend(
            style.class_marks(len(names)),
            names,
            loc="outside lower center",
            ncols=style.columns_for(names, style.WIDE),
        )
    return figure
