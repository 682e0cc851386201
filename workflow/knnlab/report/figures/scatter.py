"""The rows of the first split, with its mistakes, its removed rows and its decision regions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knnlab.common.text import shorten
from knnlab.common.types import Floats, Ints
from knnlab.preprocess import scaling
from knnlab.preprocess.space import Space
from knnlab.report.figures.projection import principal_components
from knnlab.report.figures.style import COLOURS, GREY, INK, canvas
from knnlab.report.results import Results
from knnlab.search.engine import SearchOptions

_MOST_POINTS, _MOST_CELLS = 2000, 2 * 10**7
_MARKERS = "os^"  # With the colours, they tell 30 classes apart.
_GRID = 150


@dataclass(frozen=True)
class _Layer:
    """`rows` are drawn, out of `total`. Without a `mark` they take their classes' looks."""

    name: str
    rows: Ints
    total: int
    look: dict[str, Any]
    mark: bool = False


def axis_names(results: Results) -> list[str]:
    """The features that are the axes, or none if principal components are."""
    schema = results.schema
    plain = len(schema.features) <= 3 and not schema.levels.any() and not _learnt(results)
    return [shorten(name) for name in schema.names] if plain else []


def _learnt(results: Results) -> Space | None:
    """The space of the first split's first pick, if it has a transform."""
    return None if (own := results.choices[0].first).transform == "none" else own.space


def _labels(results: Results) -> Ints:
    """As the first split has them, with any that were flipped."""
    return results.parts[0].labels(results.rows.labels)


def _layers(results: Results) -> list[_Layer]:
    part, random = results.parts[0], np.random.RandomState(0)
    most = max(100, min(_MOST_POINTS, _MOST_CELLS // int(results.schema.levels.clip(1).sum())))
    size = float(np.clip(400 / len(part.train) ** 0.5, 9, 45))

    def some(rows: Ints, limit: int) -> Ints:
        return random.permutation(rows)[:limit]

    train, held = some(part.train, most), some(part.held, most)
    layers = [
        _Layer(
            "training row",
            train,
            len(part.train),
            {"s": size, "alpha": 0.35 if len(held) else 0.8, "linewidths": 0},
        ),
        _Layer(
            "test row", held, len(part.held), {"s": size, "edgecolors": "white", "linewidths": 0.3}
        ),
    ]
    # Only drawn rows are marked, so that the marks are as frequent among them as among all.
    if results.removed is not None:
        removed = results.removed[0]
        look = {"marker": "x", "s": size, "color": "#566270", "linewidths": 0.6}
        layers.append(
            _Layer("removed by editing", np.intersect1d(removed, train), len(removed), look, True)
        )
    if results.test:
        own, span = results.outcomes, results.outcomes.spans[0]
        wrong = own.row[span][own.predicted[span] != own.actual[span]]
        look = {
            "marker": "o",
            "s": 3.5 * size,
            "facecolors": "none",
            "edgecolors": INK,
            "linewidths": 0.8,
        }
        layers.append(_Layer("mistake", np.intersect1d(wrong, held), len(wrong), look, True))
    return [layer for layer in layers if layer.total]


def _places(results: Results, rows: Ints) -> tuple[Floats, list[str]]:
    """The rows' coordinates, and the axes' names."""
    features, names, own = results.features, axis_names(results), results.choices[0].first
    values, after = features.values[rows], f" after {own.transform}" * bool(_learnt(results))
    if after:
        points = results.first_preprocessor(own.space).apply(values)
        names = [f"The one axis{after}"] * (points.shape[1] == 1)
    else:
        fills = scaling.has_missing(values)
        scaler = scaling.fit(values, features.levels, "none" if names else own.scaling, fills)
        points = scaler.encode(values, features.levels, "euclidean")
    if not names:
        found = principal_components(points)
        shares = enumerate(found.shares, 1)
        return found.points, [
            f"Component {i}{after} ({share:.0%} of variance)" for i, share in shares
        ]
    if len(names) == 1:
        jitter = np.random.RandomState(0).uniform(-0.25, 0.25, len(rows))
        return np.column_stack([points, _labels(results)[rows] + jitter]), [
            *names,
            shorten(results.schema.label),
        ]
    return points, names


def _regions(results: Results, axes: Axes, colours: list[str]) -> None:
    model, candidate = results.first_classifier(results.choices[0]), results.choices[0].first
    extent = (*axes.get_xlim(), *axes.get_ylim())
    side = max(20, min(_GRID, int((4e6 / max(candidate.k, len(colours))) ** 0.5)))
    centres = (np.arange(side) + 0.5) / side
    x, y = np.meshgrid(*(low + (high - low) * centres for low, high in (extent[:2], extent[2:])))
    predicted = model.vote(np.column_stack([x.ravel(), y.ravel()]), SearchOptions()).predicted
    image = to_rgba_array(colours, alpha=0.12)[predicted].reshape(side, side, 4)
    axes.imshow(
        image, extent=extent, origin="lower", aspect="auto", interpolation="bilinear", zorder=0
    )


def draw(results: Results) -> Figure:
    layers, classes, labels = _layers(results), results.classes, _labels(results)
    rows = np.unique(np.concatenate([layer.rows for layer in layers]))
    points, names = _places(results, rows)
    figure, axes = canvas(7, 4.8, "3d" if len(names) == 3 else None)
    colours = [COLOURS[i % len(COLOURS)] for i in range(len(classes))]
    shapes = np.arange(len(classes)) // len(COLOURS) % len(_MARKERS)
    flat = {"depthshade": False} if len(names) == 3 else {}

    key: list[Any] = []
    for layer in layers:
        places, own = points[np.searchsorted(rows, layer.rows)], labels[layer.rows]
        if layer.mark:
            key.append(axes.scatter(*places.T, **layer.look, **flat))
            continue
        for shape in np.unique(shapes[own]):
            alike = shapes[own] == shape
            axes.scatter(
                *places[alike].T,
                c=np.array(colours)[own[alike]],
                marker=_MARKERS[shape],
                **layer.look,
                **flat,
            )
        key.append(
            Line2D([], [], ls="", marker="o", ms=5, color=INK if layer.name == "test row" else GREY)
        )
    texts = [f"{layer.name} ({layer.total:,})" for layer in layers]
    figure.legend(
        key,
        texts,
        loc="outside lower center",
        ncols=4,
        columnspacing=1,
        handletextpad=0.2,
        fontsize=8.5,
    )

    notes = []
    if len(classes) <= len(COLOURS) * len(_MARKERS):
        marks = [
            Line2D([], [], ls="", marker=_MARKERS[s], color=c, ms=5.5)
            for s, c in zip(shapes, colours, strict=True)
        ]
        title = shorten(results.schema.label, 20)
        figure.legend(
            marks,
            [shorten(name, 18) for name in classes],
            loc="outside right upper",
            title=title,
            ncols=1 + (len(classes) > 16),
            columnspacing=0.5,
            handletextpad=0.1,
        )
    else:
        notes.append(f"{len(classes):,} classes, so colours repeat")
    if any(len(layer.rows) < layer.total for layer in layers):
        notes.append(f"a random {len(rows):,} rows")
    if len(axis_names(results)) == 2:
        _regions(results, axes, colours)
        notes.append("shading: the predicted class")
    if names[1:] == [shorten(results.schema.label)] and len(classes) <= 20:
        axes.set_yticks(range(len(classes)), [shorten(name, 18) for name in classes])
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    if flat:
        axes.set_box_aspect(None, zoom=0.92)
        axes.tick_params(labelsize=8)
    text = "; ".join(notes)
    axes.set_title(text[:1].upper() + text[1:], size=9)
    return figure
