"""The rows of the first split, shaded by a regression's label or by their number of labels."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.report.figures import style
from knnlab.report.figures.projection import locate_rows
from knnlab.report.figures.scatter import count_points_to_draw
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten


def draw_shaded_scatter(results: Results) -> Figure:
    """Draw a sample of the rows. With one axis, what would shade them is the second axis."""
    split = results.splits[0]
    all_rows = np.concatenate([split.train, split.test])
    rows = np.random.RandomState(0).permutation(all_rows)[: count_points_to_draw(results)]
    coordinates = locate_rows(results, rows)
    names = coordinates.axis_names
    values = results.rows.labels[rows]
    value_name = shorten(results.schema.label, 40)
    sets = results.target.sets
    if sets:
        values = np.diff(sets.starts)[values]
        value_name = fill("Number of labels")

    figure, axes = style.make_figure(5.2, 4.2, "3d" if len(names) == 3 else None)
    size = style.choose_marker_size(len(rows))
    if len(names) == 1:
        axes.scatter(coordinates.points[:, 0], values, s=size, color=style.BLUE, linewidths=0)
        axes.set(xlabel=names[0], ylabel=value_name)
    else:
        depth_style = {"depthshade": False} if len(names) == 3 else {}
        dots = axes.scatter(*coordinates.points.T, c=values, s=size, linewidths=0, **depth_style)
        ticks = MaxNLocator(6, integer=sets is not None)
        figure.colorbar(dots, label=value_name, ticks=ticks, shrink=0.8)
        axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
        axes.locator_params(nbins=5)
    if len(names) == 3:
        axes.set_box_aspect(None, zoom=0.85)
    if len(rows) < len(all_rows):
        axes.set_title(fill("A random {n:,} rows", n=len(rows)), size=9)
    return figure
