"""A candidate fitted to training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.knn import scaling
from knnlab.knn.candidates import Candidate
from knnlab.knn.editing import EDITINGS, Sample
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.scaling import Scaler
from knnlab.knn.search.engine import Effort, search
from knnlab.knn.types import Floats, Ints, Numbers
from knnlab.knn.voters import Voter, voters
from knnlab.knn.voting import Electorate, Votes, vote


@dataclass(frozen=True)
class Classifier:
    """`rows` (rows, features) are unscaled, and only those that editing kept."""

    rows: Numbers
    labels: Ints
    levels: Ints
    classes: int
    scaler: Scaler
    candidate: Candidate

    @cached_property
    def _train(self) -> Floats:
        return self.scaler.encode(self.rows, self.levels, self.candidate.metric)

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.classes)

    def _search(self, queries: Numbers, depth: int, effort: Effort) -> Neighbours:
        metric = self.candidate.metric
        points = self.scaler.encode(queries, self.levels, metric)
        return search(self._train, points, depth, metric, self.labels, effort=effort).levelled()

    def vote(self, queries: Numbers, effort: Effort) -> Votes:
        found = self._search(queries, self.candidate.k, effort)
        return vote(found, Electorate.single(self.labels, self._sizes, len(found)), self.candidate)

    def voters(self, queries: Numbers, effort: Effort) -> Iterator[list[Voter]]:
        """Each query's voters, every one by its row, however long the last tie."""
        k = self.candidate.k
        found = self._search(queries, k, effort)
        beyond = np.bincount(found.spill[:, 0], found.spill[:, 2], len(found)).astype(int)
        for query, more in enumerate(beyond.tolist()):
            own = (
                self._search(queries[[query]], k + more, effort)
                if more
                else found.span(query, query + 1)
            )
            yield voters(own, 0, self.labels, self._sizes, self.candidate)


def fit(
    rows: Numbers, labels: Ints, levels: Ints, classes: int, candidate: Candidate, effort: Effort
) -> tuple[Classifier, Ints]:
    """The classifier, and the numbers of the rows that it kept."""
    scaler = scaling.fit(rows, levels, candidate.scaling)
    kept: Ints = np.arange(len(rows))
    if candidate.editing != "none":
        encoded = scaler.encode(rows, levels, candidate.metric)
        kept = EDITINGS[candidate.editing](
            Sample(encoded, labels, candidate.metric, candidate.editing_k, effort)
        )
        rows, labels = rows[kept], labels[kept]
    if len(kept) < candidate.k:
        raise KnnlabError(
            f"On all the rows, model.editing: {candidate.editing} keeps {len(kept)}, too few for "
            f"the chosen k of {candidate.k}. Keep model.k to {len(kept)} at most."
        )
    return Classifier(rows, labels, levels, classes, scaler, candidate), kept
