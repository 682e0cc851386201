"""The rows of the first split, with its mistakes, its removed rows and its decision regions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from knnlab.arrays.types import Floats, Ints, is_sparse
from knnlab.methods.candidates import DistanceSpec
from knnlab.preprocess import scaling
from knnlab.preprocess.encoding import encode
from knnlab.report.figures import style
from knnlab.report.figures.projection import principal_components
from knnlab.report.figures.regions import shade
from knnlab.report.figures.style import GREY, INK, canvas
from knnlab.report.results import Results
from knnlab.text.phrases import shorten, shorten_distinctly

_MOST_POINTS, _MOST_SPARSE, _MOST_CELLS = 2000, 500, 2 * 10**7
_GRID, _WIDTH, _MOST_NAMED = 120, 5.0, 30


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
    plain = (
        len(schema.features) <= 3
        and not schema.levels.any()
        and not (_learnt(results) or schema.is_sparse)
    )
    return [shorten(name) for name in schema.names] if plain else []


def _learnt(results: Results) -> DistanceSpec | None:
    """The space of the first split's first pick, if it has a transform."""
    return None if (own := results.choices[0].first).distance.transform == "none" else own.distance


def _labels(results: Results) -> Ints:
    """As the first split has them, with any that were flipped."""
    return results.parts[0].get_labels(results.rows.labels)


def _layers(results: Results) -> list[_Layer]:
    part, random = results.parts[0], np.random.RandomState(0)
    most = max(100, min(_MOST_POINTS, _MOST_CELLS // int(results.schema.levels.clip(1).sum())))
    most = _MOST_SPARSE if results.schema.is_sparse else most
    size = float(np.clip(300 / len(part.train) ** 0.5, 8, 32))

    def some(rows: Ints, limit: int) -> Ints:
        return random.permutation(rows)[:limit]

    train, held = some(part.train, most), some(part.test, most)
    layers = [
        _Layer(
            "training row",
            train,
            len(part.train),
            {"s": size, "alpha": 0.35 if len(held) else 0.8, "linewidths": 0},
        ),
        _Layer(
            "test row", held, len(part.test), {"s": size, "edgecolors": "white", "linewidths": 0.3}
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
        wrong = own.row[span][own.y_pred[span] != own.y_true[span]]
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
    values, after = (
        features.values[rows],
        f" after {own.distance.transform}" * bool(_learnt(results)),
    )
    if after or results.schema.cuts:
        points = results.first_preprocessor(own.distance).transform(values)
        names = [f"The one axis{after}"] * (points.shape[1] == 1 and not is_sparse(points))
    else:
        fills = scaling.has_missing(values)
        scaler = scaling.fit_scaler(
            values, features.column_types, "none" if names else own.distance.normalization, fills
        )
        points = encode(values, features.column_types, scaler, "euclidean")
    if not names:
        found = principal_components(points)
        shares = enumerate(found.shares, 1)
        return found.points, [f"Component {i}{after} ({share:.1%})" for i, share in shares]
    if len(names) == 1:
        jitter = np.random.RandomState(0).uniform(-0.25, 0.25, len(rows))
        return np.column_stack([points, _labels(results)[rows] + jitter]), [
            *names,
            shorten(results.schema.label),
        ]
    return points, names


def _legend(results: Results, figure: Figure, key: dict[str, Any]) -> None:
    """The classes, unless they are too many, and then the `key` to the layers."""
    names = shorten_distinctly(results.classes, 18) if len(results.classes) <= _MOST_NAMED else []
    columns = style.columns_for(names or list(key), _WIDTH)
    if names:
        own = figure.legend(
            style.class_marks(len(names)),
            names,
            loc="outside upper center",
            ncols=columns,
            handletextpad=0.1,
            columnspacing=1,
        )
        own.set_title(shorten(results.schema.label, 40))
    figure.legend(
        list(key.values()), list(key), loc="outside lower center", ncols=2, handletextpad=0.2
    )
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-len(names) // columns))


def draw(results: Results) -> Figure:
    layers, classes, labels = _layers(results), results.classes, _labels(results)
    rows = np.unique(np.concatenate([layer.rows for layer in layers]))
    points, names = _places(results, rows)
    figure, axes = canvas(_WIDTH, 4.7, "3d" if len(names) == 3 else None)
    flat, key = {"depthshade": False} if len(names) == 3 else {}, dict[str, Any]()
    for layer in layers:
        places, text = points[np.searchsorted(rows, layer.rows)], f"{layer.name} ({layer.total:,})"
        if layer.mark:
            key[text] = axes.scatter(*places.T, **layer.look, **flat)
        else:
            style.by_class(axes, places, labels[layer.rows], **layer.look, **flat)
            key[text] = Line2D(
                [], [], ls="", marker="o", ms=5, color=INK if layer.name == "test row" else GREY
            )
    _legend(results, figure, key)
    notes = [f"{len(classes):,} classes"] * (len(classes) > _MOST_NAMED)
    notes += [f"a random {len(rows):,} rows"] * any(len(own.rows) < own.total for own in layers)
    if len(axis_names(results)) == 2:
        shade(axes, results.first_classifier(results.choices[0]), _GRID)
        notes.append("shading: the predicted class")
    if names[1:] == [shorten(results.schema.label)] and len(classes) <= 20:
        axes.set_yticks(range(len(classes)), shorten_distinctly(classes, 18))
    axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    if flat:
        axes.set_box_aspect(None, zoom=0.88)
        axes.locator_params(nbins=4)
        axes.tick_params(pad=0)
    text = "; ".join(notes)
    axes.set_title(text[:1].upper() + text[1:], size=9)
    return figure
