"""The maps of many parts, each learnt from its own training rows only."""

import math
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.preprocess.maps import Dimensions, Map, Run, Training
from knnlab.preprocess.scaling import is_text
from knnlab.preprocess.space import for_transform
from knnlab.preprocess.transforms import learn
from knnlab.preprocess.zeros import find_used_columns
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Part, Parts

_MOST_CELLS_AT_ONCE = 5 * 10**7  # Parts that are larger take turns, to save memory.


@dataclass(frozen=True)
class Maps:
    """The fields of each part's `Map`, padded along a first axis to the largest of their `shapes`.

    For each of the `dimensions` that were asked for, with NaN for all, `axes` (parts, dimensions,
    2) has the start and stop of its axes, and `importance` (parts, dimensions, features) is as
    `Map` gives it. `zero_columns` (parts,) counts the columns that took no part in the fit.
    """

    columns: Ints
    low: Floats
    high: Floats
    centre: Floats
    weights: Floats
    matrix: Floats
    shapes: Ints
    dimensions: Floats
    axes: Ints
    importance: Floats
    zero_columns: Ints

    def place(self, dimensions: Dimensions) -> int:
        same = np.isnan(self.dimensions) if dimensions is None else self.dimensions == dimensions
        return int(np.flatnonzero(same)[0])

    def of(self, part: int, dimensions: Dimensions) -> Map:
        terms, axes = self.shapes[part]
        fields = (self.columns, self.low, self.high, self.centre, self.weights)
        whole = Map(*(own[part, :terms] for own in fields), self.matrix[part, :terms, :axes])  # type: ignore[arg-type,call-arg]
        return whole.take_axes(slice(*self.axes[part, self.place(dimensions)]))


def _padded(arrays: Sequence[Any]) -> Any:
    stack = np.zeros((len(arrays), *np.max([own.shape for own in arrays], axis=0)), arrays[0].dtype)
    for place, own in zip(stack, arrays, strict=True):
        place[tuple(map(slice, own.shape))] = own
    return stack


def fit_maps(
    data: LabelledRows,
    parts: Parts,
    scalers: PartScalers,
    transform: str,
    dimensions: list[Dimensions],
    threads: int = 1,
) -> Maps:
    """Fit a transform to each split's training rows. The number of threads changes no result."""
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which the limit must find loaded)

    dimensions, levels = list(dict.fromkeys(dimensions)), data.levels
    features, categories = np.arange(len(levels)), levels.clip(0)
    owners = np.concatenate([features[levels <= 0], np.repeat(features, categories)])
    cells = data.features.size if is_text(levels) else len(data.labels) * len(owners)
    is_large = cells > _MOST_CELLS_AT_ONCE
    listed = list(parts)
    # Parts run side by side while there is one for every thread. The rest each use all threads.
    paired = 0 if is_large else len(listed) // threads * threads

    def fit(part: Part, run: Run) -> tuple[Map, list[tuple[int, int]], list[Floats], int]:
        rows = for_transform(scalers.of(part), data.features[part.train], levels)
        groups = None if data.groups is None else data.groups[part.train]
        labels, numbers = part.labels(data.labels)[part.train], int((levels == 0).sum())
        fitted_map, spans = learn(
            transform, Training(rows, labels, groups, numbers, run), dimensions
        )
        shares = [
            fitted_map.take_axes(span).importance(rows, owners, len(levels)) for span in spans
        ]
        n_zero_columns = rows.shape[1] - len(find_used_columns(rows))
        return fitted_map, [(span.start, span.stop) for span in spans], shares, n_zero_columns

    with ONE_BLAS_THREAD, ThreadPoolExecutor(threads) as pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # A fit that stops early still serves.
        fitted = list(pool.map(partial(fit, run=map), listed[:paired]))
        fitted += [fit(part, pool.map) for part in listed[paired:]]
    maps, axes, shares, zero_columns = zip(*fitted, strict=True)
    return Maps(
        **{name: _padded([vars(own)[name] for own in maps]) for name in vars(maps[0])},
        shapes=np.array([own.matrix.shape for own in maps]),
        dimensions=np.array([math.nan if own is None else own for own in dimensions], dtype=float),
        axes=np.array(axes),
        importance=np.array(shares),
        zero_columns=np.array(zero_columns),
    )
