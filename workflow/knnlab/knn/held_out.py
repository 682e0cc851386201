"""Scaling and searching for many parts, each learning from its own training rows only."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.knn import scaling
from knnlab.knn.metrics import METRICS
from knnlab.knn.neighbours import Neighbours, join, no_neighbours
from knnlab.knn.parts import Draw, Part, Parts
from knnlab.knn.scaling import Scaler
from knnlab.knn.search.engine import Effort, search
from knnlab.knn.types import Floats, Ints, Numbers


@dataclass(frozen=True)
class Kept:
    """The training rows that editing left to each part, as packed bits: (parts, rows / 8)."""

    bits: Numbers

    def rows(self, part: int) -> Ints:
        return np.flatnonzero(np.unpackbits(self.bits[part]))


@dataclass(frozen=True)
class PartSearch:
    """The data, and the settings under which its parts are searched."""

    features: Numbers
    levels: Ints
    labels: Ints
    twins: Ints
    scalers: Scaler
    metric: str
    effort: Effort

    def encode(self, part: Part, rows: Ints) -> Floats:
        return self.scalers.of(part.number).encode(self.features[rows], self.levels, self.metric)

    def neighbours(self, parts: Parts, kept: Kept | None, depth: int, span: range) -> Neighbours:
        """For the held-out rows in `span`, counted through all parts. Ties are levelled."""
        pieces = [
            piece.levelled()
            for draw in parts.draws
            if draw.start < span.stop and span.start < draw.stop
            for piece in self._of_draw(draw, kept, depth, span)
        ]
        return join(pieces) if pieces else no_neighbours(depth)

    def _of_draw(
        self, draw: Draw, kept: Kept | None, depth: int, span: range
    ) -> Iterator[Neighbours]:
        if kept is None and self._centre_cancels(draw):
            yield self._leaving_one_out(draw, depth, _within(span, draw.start, draw.stop))
            return
        for part in draw.parts():
            if len(held := part.held[_within(span, part.start, part.stop)]):
                train = part.train if kept is None else kept.rows(part.number)
                found = search(
                    self.encode(part, train),
                    self.encode(part, held),
                    min(depth, len(train)),
                    self.metric,
                    self.labels[train],
                    effort=self.effort,
                )
                yield found.renumbered(train, depth)

    def _centre_cancels(self, draw: Draw) -> bool:
        if not draw.leaves_one_out(self.twins) or scaling.has_missing(self.features[draw.pool]):
            return False
        scaled = self.scalers.centre.any() or (self.scalers.scale != 1).any()
        return not (METRICS[self.metric].unit_rows and scaled)

    def _leaving_one_out(self, draw: Draw, depth: int, span: slice) -> Neighbours:
        """One search of the unscaled rows, in which each query brings its own part's scales."""
        pool, plain = draw.pool, scaling.unscaled(len(self.levels))
        train = plain.encode(self.features[pool], self.levels, self.metric)
        labels, part_of = self.labels[pool], draw.folds[pool] - 1
        wanted = draw.folds[draw.held[span]] - 1
        parts = np.arange(wanted[0], wanted[-1] + 1)
        # A part's own rows come first, so one with very many copies needs a much deeper search.
        tiers = np.log2(draw.held_sizes[parts] + depth).astype(int) - int(np.log2(1 + depth))
        pieces = []
        for tier in np.unique(tiers):
            some = parts[tiers == tier]
            scales = self.scalers.scale[draw.first_part + some][:, self.levels == 0]
            weights = None
            if (scales != 1).any():
                weights = np.pad(1 / scales, ((0, 0), (0, self.levels.sum())), constant_values=1)
            queries = train[np.searchsorted(pool, draw.first_held[some])]
            reach = min(depth + int(draw.held_sizes[some].max()), len(pool))
            found = search(train, queries, reach, self.metric, labels, weights, self.effort)
            others = found.levelled().without(some, part_of, labels, min(depth, reach - 1))
            pieces.append(others.renumbered(pool, depth))
        places = np.argsort(np.argsort(tiers, kind="stable"))
        return join(pieces).take(places[wanted - wanted[0]])


def _within(span: range, start: int, stop: int) -> slice:
    """The share of `span` between `start` and `stop`, counted from `start`."""
    return slice(max(span.start - start, 0), max(min(span.stop, stop) - start, 0))
