"""Finding the neighbours of each split's test rows among its training rows.

A split may be a CV fold, whose test rows are its validation rows. The test rows of all the splits
are laid end to end, and a *span* is a range of positions among them. The *depth* is the number of
neighbours to find. Ties are *levelled* when distances that differ only by rounding are made equal.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers, is_sparse
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import DistanceSpec
from knnlab.methods.metrics import MetricSpec, get_metric
from knnlab.methods.scalings import SCALINGS
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.geometry import PreprocessedSplit
from knnlab.model_selection.preprocessing import (
    FittedPreprocessing,
    PreprocessingCache,
    TrainingTotals,
)
from knnlab.model_selection.shared_search import can_serve, keep_training_rows
from knnlab.model_selection.splits import FoldRepeat, Repeat, Split, Splits
from knnlab.preprocess.encoding import encode
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.scaling import Scaler, has_missing
from knnlab.search.index import NeighbourIndex, find_neighbours
from knnlab.search.neighbours import NEIGHBOURS_IN_MEMORY, Neighbours
from knnlab.targets.target import Target, TrainingLabels


@dataclass(frozen=True)
class SplitNeighbours:
    """The `neighbours` of all the splits' test rows under one distance, and the true labels.

    `get_preprocessing` gives what the search was made with. Few estimates call it.
    """

    neighbours: Neighbours
    training: TrainingTotals
    y: Numbers
    target: Target
    get_preprocessing: Callable[[], FittedPreprocessing] | None = None

    def _list_geometries(self, splits: Iterable[Split]) -> Iterator[PreprocessedSplit]:
        """Yield the geometry of each of some consecutive splits."""
        assert self.get_preprocessing
        fitted = self.get_preprocessing()
        features = fitted.data.features
        start = 0
        for split in splits:
            queries = slice(start, start + len(split.test))
            training_rows = fitted.get_training_rows(split)
            preprocessor = fitted.get_preprocessor(split)
            yield PreprocessedSplit(
                queries, features[split.test], features, training_rows, preprocessor
            )
            start = queries.stop

    def take_split(self, split: Split) -> tuple[Neighbours, TrainingLabels]:
        """Return the neighbours of one split's test rows, and the labels to look them up in."""
        neighbours = self.neighbours.take_range(split.test_span.start, split.test_span.stop)
        totals = self.training.totals[split.number]
        return neighbours, TrainingLabels.for_one_split(
            split.get_labels(self.y),
            totals,
            len(neighbours),
            partial(self._list_geometries, [split]),
        )

    def take_repeat(
        self, repeat: Repeat, positions: Ints | None = None
    ) -> tuple[Neighbours, TrainingLabels]:
        """Return the neighbours and labels for a repeat's test rows, or those at `positions`."""
        if positions is None:
            neighbours = self.neighbours.take_range(repeat.test_span.start, repeat.test_span.stop)
            folds = repeat.fold_of_row
        else:
            neighbours = self.neighbours.take(repeat.offset + positions)
            folds = repeat.fold_of_row[positions]
        labels = repeat.get_labels(self.y)
        geometries = partial(self._list_geometries, repeat) if positions is None else None
        splits = repeat.first_split + folds
        return neighbours, TrainingLabels(labels, self.training.totals, splits, geometries)


# A function that gives the neighbours under any of a grid's distances.
GetNeighbours = Callable[[DistanceSpec], SplitNeighbours]


@dataclass(frozen=True)
class SplitSearch:
    """A search to some `depth` in every split. `progress` is told how many more rows are done.

    Given several DTW `windows` in place of the distance's own, it returns each test row's
    neighbours under each window in turn. `shared` has any result of `make_search_of_every_row`
    under the same distance and windows.
    """

    fitted: FittedPreprocessing
    depth: int
    backend: Backend
    progress: Callable[[int], None] | None = None
    windows: list[float] = field(default_factory=list)
    shared: Neighbours | None = None

    def iter_chunks(self, span: range) -> Iterator[Neighbours]:
        """Yield the neighbours, with levelled ties, of the test rows at the positions in `span`."""
        return map(Neighbours.level_ties, self.iter_unlevelled_chunks(span))

    def iter_unlevelled_chunks(self, span: range) -> Iterator[Neighbours]:
        """Do as `iter_chunks` does, but leave each distance as it was computed."""
        for repeat in self.fitted.splits.repeats:
            if repeat.test_span.start < span.stop and span.start < repeat.test_span.stop:
                yield from self._search_repeat(repeat, span)

    def search_all(self) -> Neighbours:
        """Return the neighbours, with levelled ties, of all the splits' test rows."""
        n_test_rows = self.fitted.splits.repeats[-1].test_span.stop
        chunks = list(self.iter_chunks(range(n_test_rows)))
        return Neighbours.concatenate(chunks) if chunks else Neighbours.empty(self.depth)

    @property
    def _n_windows(self) -> int:
        return len(self.windows) or 1

    @property
    def _rows_per_chunk(self) -> int:
        return max(1, NEIGHBOURS_IN_MEMORY // (self.depth * self._n_windows))

    def _get_metric(self, preprocessor: Preprocessor) -> MetricSpec:
        metric = preprocessor.metric
        return replace(metric, windows=tuple(self.windows)) if self.windows else metric

    def _search_repeat(self, repeat: Repeat, span: range) -> Iterator[Neighbours]:
        if isinstance(repeat, FoldRepeat) and self._can_search_once(repeat):
            positions = range(len(repeat.test_rows))[_find_overlap(span, repeat.test_span)]
            for start in positions[:: self._rows_per_chunk]:
                stop = min(start + self._rows_per_chunk, positions.stop)
                yield self._search_leaving_one_out(repeat, slice(start, stop))
            return
        for split in repeat:
            test = split.test[_find_overlap(span, split.test_span)]
            if len(test):
                yield from self._search_split(split, test)

    def _search_split(self, split: Split, test: Ints) -> Iterator[Neighbours]:
        data = self.fitted.data
        threads = self.backend.threads
        preprocessor = self.fitted.get_preprocessor(split)
        train = self.fitted.get_training_rows(split)
        row_values = data.target.encode(split.get_labels(data.y)[train])
        depth = min(self.depth, len(train))

        @cache
        def build_index() -> NeighbourIndex:
            points = preprocessor.transform(data.features[train], threads)
            return NeighbourIndex(points, self._get_metric(preprocessor), row_values)

        def search(rows: Ints) -> Neighbours:
            queries = preprocessor.transform(data.features[rows], threads)
            return build_index().search(queries, depth, self.backend, progress=self.progress)

        def derive(rows: Ints, shared: Neighbours) -> Neighbours:
            """Take the rows' lists from the shared search, and search for those that run out."""
            lists = (rows[:, None] * self._n_windows + np.arange(self._n_windows)).ravel()
            derived, is_complete = keep_training_rows(
                shared.take(lists), train, len(data), depth, row_values
            )
            runs_out = ~is_complete.reshape(len(rows), -1).all(axis=1)
            if not runs_out.any():
                return derived
            sources = np.arange(len(lists))
            is_replaced = np.repeat(runs_out, self._n_windows)
            sources[is_replaced] = len(lists) + np.arange(is_replaced.sum())
            return Neighbours.concatenate([derived, search(rows[runs_out])]).take(sources)

        shared = self.shared
        if shared is not None and not can_serve(shared, train, len(data), depth):
            shared = None
        step = self._rows_per_chunk
        if shared is not None:
            step = max(1, step * self.depth // shared.depth)
        for start in range(0, len(test), step):
            rows = test[start : start + step]
            neighbours = search(rows) if shared is None else derive(rows, shared)
            yield neighbours.reindex(train, self.depth)

    def _can_search_once(self, repeat: FoldRepeat) -> bool:
        """Return whether a repeat is leave-one-out, and its splits differ only in scales."""
        data = self.fitted.data
        distance = self.fitted.distance
        are_series = data.types.n_channels > 0
        metric = get_metric(distance.get_metric_spec(data.types.n_channels))
        can_weight_features = metric.is_norm and metric.ignores_offsets and not are_series
        return (
            metric.is_zero_to_itself
            and distance.learns_only_scales
            and (can_weight_features or not SCALINGS[distance.scaling].is_learnt)
            and not is_sparse(data.features)
            and repeat.leaves_one_out(data.duplicate_ids)
            and (are_series or not has_missing(data.take_features(repeat.used_rows)))
        )

    def _search_leaving_one_out(self, repeat: FoldRepeat, positions: slice) -> Neighbours:
        """Search for the test rows at those positions, all among the same unscaled rows.

        Each query weights the features by its own split's scales, and its fold is removed from its
        neighbours afterwards. The rows of a fold are duplicates, so one query serves them all.
        """
        data = self.fitted.data
        used = repeat.used_rows
        identity = Scaler.make_identity(len(data.types))
        unscaled = Preprocessor(data.types, identity, self.fitted.distance)
        metric = self._get_metric(unscaled)
        if data.types.has_own_features:  # Feature weights need dense rows, however wide.
            points = encode(data.take_features(used), data.types, identity, metric)
        else:
            points = unscaled.transform(data.take_features(used))
        row_values = data.target.encode(repeat.get_labels(data.y)[used])
        fold_of_point = repeat.folds[used] - 1  # `folds` counts from 1, and `fold_of_row` from 0.
        wanted_folds = repeat.fold_of_row[positions]
        folds = np.arange(wanted_folds[0], wanted_folds[-1] + 1)

        # A fold's own rows come first among its neighbours, so a fold of very many duplicates needs
        # a much deeper search. Folds whose depths are within a factor of 2 are searched together.
        tier_of_fold = np.log2(repeat.test_sizes[folds] + self.depth).astype(int)
        chunks_of_window: list[list[Neighbours]] = [[] for _ in range(self._n_windows)]
        for tier in np.unique(tier_of_fold):
            tier_folds = folds[tier_of_fold == tier]
            queries = points[np.searchsorted(used, repeat.first_test_rows[tier_folds])]
            depth = min(self.depth + int(repeat.test_sizes[tier_folds].max()), len(used))
            weights = self._get_feature_weights(repeat.first_split + tier_folds)
            with_own_rows = find_neighbours(
                points, queries, depth, metric, self.backend, row_values, weights, self.progress
            )
            for window, chunks in enumerate(chunks_of_window):
                of_window = with_own_rows.take_every(window, self._n_windows).level_ties()
                others = of_window.exclude_own_rows(
                    tier_folds, fold_of_point, row_values, min(self.depth, depth - 1)
                )
                chunks.append(others.reindex(used, self.depth))
        # The chunks are in the order of the tiers. This inverts that permutation.
        position_of_fold = np.argsort(np.argsort(tier_of_fold, kind="stable"))
        joined = Neighbours.concatenate([chunk for each in chunks_of_window for chunk in each])
        first_of_window = len(folds) * np.arange(self._n_windows)
        positions_in_joined = position_of_fold[wanted_folds - folds[0], None] + first_of_window
        return joined.take(positions_in_joined.ravel())

    def _get_feature_weights(self, splits: Ints) -> Floats | None:
        """Return one over each split's scales, for each encoded column, or None if all are 1."""
        types = self.fitted.data.types
        if not types.has_own_features:
            return None
        scales = self.fitted.scalers.stored.scale[splits][:, types.is_numeric]
        if (scales == 1).all():
            return None
        return np.pad(1 / scales, ((0, 0), (0, types.n_categories.sum())), constant_values=1)


def make_search_of_every_row(
    data: LabelledData, distance: DistanceSpec, depth: int, backend: Backend, windows: list[float]
) -> SplitSearch:
    """Return the search of all the rows for each other, under a distance that learns nothing."""
    rows = np.arange(len(data))
    splits = Splits.build([[(rows, rows)]])
    fitted = PreprocessingCache(data, splits, [distance], backend).fit(distance)
    return SplitSearch(fitted, depth, backend, windows=windows)


def _find_overlap(span: range, within: slice) -> slice:
    """Return the part of `span` that lies within a slice, counted from the start of the slice."""
    start = max(span.start - within.start, 0)
    return slice(start, max(min(span.stop, within.stop) - within.start, 0))
