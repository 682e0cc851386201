"""Editing and searching for many parts, each learning from its own training rows only."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints, Numbers, is_sparse
from knnlab.preprocess import scaling
from knnlab.preprocess.space import Preprocessor, Space
from knnlab.search.engine import Index, SearchOptions, search
from knnlab.search.metrics import METRICS
from knnlab.search.neighbours import PIECE, Neighbours, join, no_neighbours
from knnlab.tuning.part_maps import Maps
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Draw, FoldDraw, Part, Parts, leaving_one_out


@dataclass(frozen=True)
class Kept:
    """Which of each part's training rows editing left, as packed bits: (parts, most rows / 8)."""

    bits: Numbers

    def rows(self, part: Part) -> Ints:
        return part.train[np.flatnonzero(np.unpackbits(self.bits[part.number]))]

    @property
    def counts(self) -> Ints:
        return np.asarray(np.bitwise_count(self.bits).sum(axis=1))


def class_sizes(labels: Ints, classes: int, parts: Parts, kept: Kept | None) -> Ints:
    """(parts, classes): the rows that each part's search can find."""
    if kept is None:
        return np.concatenate([draw.class_sizes(labels, classes) for draw in parts.draws])
    return np.array([np.bincount(p.labels(labels)[kept.rows(p)], None, classes) for p in parts])


@dataclass(frozen=True)
class PartSearch:
    """Some parts of the data in one space. `scalers` and `maps` are the parts' own."""

    data: LabelledRows
    parts: Parts
    space: Space
    scalers: PartScalers
    options: SearchOptions
    maps: Maps | None = None

    def preprocessor(self, part: Part) -> Preprocessor:
        own = self.maps.of(part.number, self.space.dimensions) if self.maps else None
        return Preprocessor(self.scalers.of(part), self.data.levels, self.space.metric, own)

    def edit(self, progress: Callable[[int], None] = lambda parts: None) -> Kept | None:
        """None if the space does no editing."""
        if self.space.editing == "none":
            return None
        bits, most = [], max(int(draw.train_sizes.max()) for draw in self.parts.draws)
        for part in self.parts:
            kept = np.zeros(most, dtype=bool)
            rows, labels = self.data.features[part.train], part.labels(self.data.labels)[part.train]
            kept[self.space.kept(self.preprocessor(part), rows, labels, self.options)] = True
            bits.append(np.packbits(kept))
            progress(1)
        return Kept(np.array(bits))

    def pieces(self, kept: Kept | None, depth: int, span: range) -> Iterator[Neighbours]:
        """For the held-out rows in `span`, counted through all parts. Ties are levelled."""
        for draw in self.parts.draws:
            if draw.start < span.stop and span.start < draw.stop:
                yield from (piece.levelled() for piece in self._of_draw(draw, kept, depth, span))

    def neighbours(self, kept: Kept | None, depth: int, span: range) -> Neighbours:
        """All the `pieces` in one."""
        return join(list(self.pieces(kept, depth, span)) or [no_neighbours(depth)])

    def _of_draw(
        self, draw: Draw, kept: Kept | None, depth: int, span: range
    ) -> Iterator[Neighbours]:
        step = max(1, PIECE // depth)
        if (loo := leaving_one_out(draw, self.data.duplicate_ids)) and self._is_one_search(loo):
            own = range(len(draw.held))[_within(span, draw.start, draw.stop)]
            for start in own[::step]:
                yield self._leaving_one_out(loo, depth, slice(start, min(start + step, own.stop)))
            return
        for part in draw.parts():
            if len(held := part.held[_within(span, part.start, part.stop)]):
                yield from self._of_part(part, kept.rows(part) if kept else part.train, held, depth)

    def _of_part(self, part: Part, train: Ints, held: Ints, depth: int) -> Iterator[Neighbours]:
        own, features, threads = self.preprocessor(part), self.data.features, self.options.threads
        labels, step = part.labels(self.data.labels)[train], max(1, PIECE // depth)
        index = Index(own.apply(features[train], threads), self.space.metric, labels)
        for start in range(0, len(held), step):
            queries = own.apply(features[held[start : start + step]], threads)
            found = index.search(queries, min(depth, len(train)), None, self.options)
            yield found.renumbered(train, depth)

    def _is_one_search(self, draw: FoldDraw) -> bool:
        """Only where the parts differ in nothing but their scales, and their centres cancel."""
        if is_sparse(self.data.features):
            return False
        if not self.space.only_scales or scaling.has_missing(self.data.features[draw.pool]):
            return False
        return not METRICS[self.space.metric].unit_rows or self.space.scaling == "none"

    def _leaving_one_out(self, draw: FoldDraw, depth: int, span: slice) -> Neighbours:
        """One search of the unscaled rows, in which each query brings its own part's scales."""
        pool, levels, metric = draw.pool, self.data.levels, self.space.metric
        train = scaling.unscaled(len(levels)).encode(self.data.features[pool], levels, metric)
        labels, part_of = draw.known_labels(self.data.labels)[pool], draw.folds[pool] - 1
        wanted = draw.folds[draw.held[span]] - 1
        parts = np.arange(wanted[0], wanted[-1] + 1)
        # A part's own rows come first, so one with very many copies needs a much deeper search.
        tiers = np.log2(draw.held_sizes[parts] + depth).astype(int) - int(np.log2(1 + depth))
        pieces = []
        for tier in np.unique(tiers):
            some = parts[tiers == tier]
            scales = self.scalers.stored.scale[draw.first_part + some][:, levels == 0]
            weights = None
            if (scales != 1).any():
                weights = np.pad(1 / scales, ((0, 0), (0, levels.sum())), constant_values=1)
            queries = train[np.searchsorted(pool, draw.first_held[some])]
            reach = min(depth + int(draw.held_sizes[some].max()), len(pool))
            found = search(train, queries, reach, metric, labels, weights, self.options)
            others = found.levelled().without(some, part_of, labels, min(depth, reach - 1))
            pieces.append(others.renumbered(pool, depth))
        places = np.argsort(np.argsort(tiers, kind="stable"))
        return join(pieces).take(places[wanted - wanted[0]])


def _within(span: range, start: int, stop: int) -> slice:
    """The share of `span` between `start` and `stop`, counted from `start`."""
    return slice(max(span.start - start, 0), max(min(span.stop, stop) - start, 0))
