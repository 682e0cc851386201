"""The drawing of a mistaken series over its nearest neighbour, with the points that are matched."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.series import get_points
from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.choice import Backend
from knnlab.report.results import Results
from knnlab.search.index import find_neighbours

# The drawing's size in its own units, which the template's viewBox repeats.
_WIDTH = 300
_CURVE_HEIGHT = 45
_LOWER_CURVE_TOP = 60
_MOST_CHANNELS = 3
_MOST_POINTS = 600
_N_MATCHES = 50
_MOST_PATH_CELLS = 25 * 10**6


@dataclass(frozen=True)
class ChannelDrawing:
    """The SVG paths of one channel: the `mistake`, its `neighbour`, and lines between `matches`."""

    mistake: str
    neighbour: str
    matches: str


@dataclass(frozen=True)
class WarpingDrawing:
    """The first few `channels` of a series and of the training row that is its `neighbour`."""

    neighbour: int
    channels: list[ChannelDrawing]


def draw_warping(results: Results, row: int, split_number: int) -> WarpingDrawing:
    """Draw a test row over its nearest neighbour under its split's first ensemble member.

    The series are drawn as they were read, and matched as that member's distance matches them.
    """
    split = results.splits[split_number]
    distance = results.split_models[split_number].first.distance
    fitted = results.load_preprocessing(distance)
    preprocessor = fitted.get_preprocessor(split)
    features = results.data.features
    train = fitted.get_training_rows(split)
    points = preprocessor.transform(features[train])
    query = preprocessor.transform(features[[row]])
    nearest = find_neighbours(points, query, 1, preprocessor.metric, Backend()).indices[0, 0]

    n_channels = results.schema.n_channels
    upper = get_points(features[row], n_channels)
    lower = get_points(features[train[nearest]], n_channels)
    matches = np.empty((0, 2), dtype=np.int64)  # A window of 0 warps nothing.
    if distance.window and len(upper) * len(lower) <= _MOST_PATH_CELLS:
        from knnlab.search.dtw.path import find_warping_path  # It loads numba.

        pair = get_points(query[0], n_channels), get_points(points[nearest], n_channels)
        matches = _take_evenly(find_warping_path(*pair, distance.window), _N_MATCHES)
    channels = [
        _draw_channel(upper[:, channel], lower[:, channel], matches)
        for channel in range(min(n_channels, _MOST_CHANNELS))
    ]
    return WarpingDrawing(int(train[nearest]), channels)


def _draw_channel(upper: Floats, lower: Floats, matches: Ints) -> ChannelDrawing:
    """Place two series on the same scales, one above the other."""
    both = np.concatenate([upper, lower])
    step = _WIDTH / max(len(upper) - 1, len(lower) - 1, 1)

    def place(values: Floats, top: int) -> Floats:
        depths = (both.max() - values) / (np.ptp(both) or 1)
        return np.column_stack([step * np.arange(len(values)), top + _CURVE_HEIGHT * depths])

    upper_points = place(upper, 0)
    lower_points = place(lower, _LOWER_CURVE_TOP)
    lines = np.stack([upper_points[matches[:, 0]], lower_points[matches[:, 1]]], axis=1)
    return ChannelDrawing(
        mistake=_format_path(_take_evenly(upper_points, _MOST_POINTS)),
        neighbour=_format_path(_take_evenly(lower_points, _MOST_POINTS)),
        matches="".join(map(_format_path, lines)),
    )


def _take_evenly(values: Numbers, most: int) -> Numbers:
    """Return up to that many of the values, the first and the last among them."""
    positions = np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)
    return values.take(positions, axis=0)


def _format_path(points: Floats) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
