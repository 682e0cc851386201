"""The decision regions of a model of two features at many values of k, for the page's slider."""

import numpy as np

from knnlab.backend.choice import choose_backend
from knnlab.methods.candidates import SelectedModel
from knnlab.report.explorer.packing import pack_array
from knnlab.report.figures.regions import choose_ks, has_two_numeric_features
from knnlab.report.figures.style import get_class_colour
from knnlab.report.results import Results
from knnlab.search.index import estimate_numpy_seconds
from knnlab.store.files import Json
from knnlab.text.phrases import shorten

_RESOLUTION = 56
_KS = (1, 3, 5, 7, 9, 11, 15, 21, 31, 51)
_MOST_POINTS = 600
_MOST_CLASSES = 256  # A class is packed in a byte.
_MARGIN = 0.05


def predict_regions(results: Results) -> Json | None:
    """Return the class that the first split's first member predicts in each cell of a grid."""
    has_regions = results.task == "classification" and has_two_numeric_features(results)
    if not has_regions or len(results.classes) > _MOST_CLASSES:
        return None
    split = results.splits[0]
    rows = np.random.RandomState(0).permutation(split.train)[:_MOST_POINTS]
    rows = rows[~np.isnan(results.data.features[rows]).any(axis=1)]
    if not len(rows):
        return None
    points = results.data.features[rows].astype(float)
    margins = _MARGIN * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    low = points.min(axis=0) - margins
    high = points.max(axis=0) + margins
    centres = (np.arange(_RESOLUTION) + 0.5) / _RESOLUTION
    cells = np.column_stack([each.ravel() for each in np.meshgrid(centres, centres)])

    selected = results.split_models[0].first
    model = results.assemble_first_split_model(SelectedModel([selected]))
    n_rows = len(model.y)
    ks = sorted({selected.k, *(k for k in _KS if k <= choose_ks(selected.k, n_rows)[-1])})
    seconds = estimate_numpy_seconds(n_rows, len(cells), 2, model.members[0].preprocessor.metric)
    y_pred = model.predict_for_each_k(low + (high - low) * cells, ks, choose_backend(1, seconds))
    return {
        "ks": ks,
        "selected": ks.index(selected.k),
        "resolution": _RESOLUTION,
        "predicted": pack_array(np.array(y_pred), "u1"),
        "points": pack_array((points - low) / (high - low), "f4"),
        "labels": pack_array(split.get_labels(results.rows.labels)[rows], "u1"),
        "classes": [shorten(name) for name in results.classes],
        "colours": [get_class_colour(label) for label in range(len(results.classes))],
        "axes": [
            {"name": shorten(name), "low": f"{least:.3g}", "high": f"{most:.3g}"}
            for name, least, most in zip(results.schema.names, low, high, strict=True)
        ],
    }
