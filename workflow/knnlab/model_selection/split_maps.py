"""The learnt linear maps of many splits, each fitted to its own training rows alone."""

import math
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.methods.candidates import Dimensions
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.split_scalers import SplitScalers
from knnlab.model_selection.splits import Split, Splits
from knnlab.preprocess.linear_map import LinearMap, ParallelMap, TrainingSet
from knnlab.preprocess.preprocessor import encode_for_map
from knnlab.preprocess.transforms import learn_map
from knnlab.preprocess.zeros import find_used_columns

_MOST_CELLS_SIDE_BY_SIDE = 5 * 10**7  # Larger splits are fitted one at a time, to save memory.


@dataclass(frozen=True)
class SplitMaps:
    """The `LinearMap` of each split, for each of several values of `model.dimensions`.

    The first six fields are the maps' own, stacked along a new first axis and padded with zeros.
    `shapes` (splits, 2) has each matrix's true shape. `dimensions` lists the values, with NaN for
    all. `axes` (splits, dimensions, 2) has the start and stop of each value's axes, and
    `importance` is (splits, dimensions, features). `zero_columns` (splits,) counts the columns that
    took no part.
    """

    FILE_STEM: ClassVar[str] = "maps"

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

    def locate(self, dimensions: Dimensions) -> int:
        """Return the position of a value in `dimensions`."""
        matches = np.isnan(self.dimensions) if dimensions is None else self.dimensions == dimensions
        return int(np.flatnonzero(matches)[0])

    def get_map(self, split: int, dimensions: Dimensions) -> LinearMap:
        """Return one split's map onto that many dimensions."""
        n_terms, n_axes = self.shapes[split]
        whole = LinearMap(
            columns=self.columns[split, :n_terms],
            low=self.low[split, :n_terms],
            high=self.high[split, :n_terms],
            centre=self.centre[split, :n_terms],
            weights=self.weights[split, :n_terms],
            matrix=self.matrix[split, :n_terms, :n_axes],
        )
        return whole.take_axes(slice(*self.axes[split, self.locate(dimensions)]))


@dataclass(frozen=True)
class _Fit:
    """One split's share of `SplitMaps`."""

    linear_map: LinearMap
    axes: list[tuple[int, int]]
    importance: list[Floats]
    n_zero_columns: int


def fit_split_maps(
    data: LabelledData,
    splits: Splits,
    scalers: SplitScalers,
    transform: str,
    dimensions: list[Dimensions],
    threads: int = 1,
    is_quick: bool = False,
) -> SplitMaps:
    """Fit a transform to each split's training rows. The number of threads changes no result."""
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which the limit must find loaded)

    dimensions = list(dict.fromkeys(dimensions))
    fit_split = partial(_fit_one_split, data, scalers, transform, dimensions, is_quick)
    all_splits = list(splits)
    n_cells = data.features.size if data.types.is_text else len(data) * data.types.n_encoded
    # Splits run side by side while there is one for every thread. The rest each use all threads.
    n_side_by_side = len(all_splits) - len(all_splits) % threads
    if n_cells > _MOST_CELLS_SIDE_BY_SIDE:
        n_side_by_side = 0
    with ONE_BLAS_THREAD, ThreadPoolExecutor(threads) as pool, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")  # A fit that stops early still serves.
        fits = list(pool.map(partial(fit_split, parallel_map=map), all_splits[:n_side_by_side]))
        fits += [fit_split(split, pool.map) for split in all_splits[n_side_by_side:]]
    maps = [vars(fit.linear_map) for fit in fits]
    stacked = {name: _stack_padded([arrays[name] for arrays in maps]) for name in maps[0]}
    return SplitMaps(
        **stacked,
        shapes=np.array([fit.linear_map.matrix.shape for fit in fits]),
        dimensions=np.array(
            [math.nan if size is None else size for size in dimensions], dtype=float
        ),
        axes=np.array([fit.axes for fit in fits]),
        importance=np.array([fit.importance for fit in fits]),
        zero_columns=np.array([fit.n_zero_columns for fit in fits]),
    )


def _fit_one_split(
    data: LabelledData,
    scalers: SplitScalers,
    transform: str,
    dimensions: list[Dimensions],
    is_quick: bool,
    split: Split,
    parallel_map: ParallelMap,
) -> _Fit:
    types = data.types
    scaler = scalers.get_scaler(split)
    rows = encode_for_map(data.take_features(split.train), types, scaler, scalers.scaling)
    groups = None if data.groups is None else data.groups[split.train]
    labels = split.get_labels(data.y)[split.train]
    outputs = data.target.to_outputs(labels)
    n_numeric = int(types.is_numeric.sum())
    training = TrainingSet(rows, labels, groups, n_numeric, parallel_map, outputs, is_quick)
    linear_map, spans = learn_map(transform, training, dimensions)

    feature_of_column = map_columns_to_features(types)
    return _Fit(
        linear_map,
        axes=[(span.start, span.stop) for span in spans],
        importance=[
            linear_map.take_axes(span).measure_importance(rows, feature_of_column, len(types))
            for span in spans
        ],
        n_zero_columns=rows.shape[1] - len(find_used_columns(rows)),
    )


def map_columns_to_features(types: ColumnTypes) -> Ints:
    """Return the feature that each column encodes, in the rows that a transform takes."""
    features = np.arange(len(types))
    return np.concatenate(
        [features[~types.is_categorical], np.repeat(features, types.n_categories)]
    )


def _stack_padded(arrays: Sequence[Numbers]) -> Numbers:
    """Stack arrays of different shapes, each padded with zeros to the largest."""
    largest_shape = np.max([array.shape for array in arrays], axis=0)
    stacked = np.zeros((len(arrays), *largest_shape), arrays[0].dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return stacked
