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
        if not draw.leaves_one_out or scaling.has_missing(self.features[draw.pool]):
            return False
        scaled = self.scalers.centre.any() or (self.scalers.scale != 1).any()
        return not (METRICS[self.metric].unit_rows and scaled)

    def _leaving_one_out(self, draw: Draw, depth: int, span: slice) -> Neighbours:
        """One search of the unscaled rows, in which each query brings its own part's scales."""
        pool = draw.pool
        plain = scaling.unscaled(len(self.levels))
        train = plain.encode(self.features[pool], self.levels, self.metric)
        own = np.searchsorted(pool, draw.held[span])
        scales = self.scalers.scale[draw.first_part :][span][:, self.levels == 0]
        weights = None
        if (scales != 1).any():
            weights = np.pad(1 / scales, ((0, 0), (0, self.levels.sum())), constant_values=1)
        reach, labels = min(depth + 1, len(pool)), self.labels[pool]
        found = search(train, train[own], reach, self.metric, labels, weights, self.effort)
        return found.without(own, labels).renumbered(pool, depth)


def _within(span: range, start: int, stop: int) -> slice:
    """The share of `span` between `start` and `stop`, counted from `start`."""
    return slice(max(span.start - start, 0), max(min(span.stop, stop) - start, 0))
