"""A candidate fitted to training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.common.errors import KnnlabError
from knnlab.common.types import Floats, Ints, Numbers
from knnlab.preprocess import scaling
from knnlab.preprocess.space import Preprocessor, Space
from knnlab.search.engine import SearchOptions, search
from knnlab.search.neighbours import Neighbours
from knnlab.tuning.candidates import Candidate
from knnlab.voting.vote import TrainingLabels, Votes, depth_for, vote
from knnlab.voting.voters import Voter, voters


@dataclass(frozen=True)
class Classifier:
    """`rows` (rows, features) are unscaled, and only those that editing kept."""

    rows: Numbers
    labels: Ints
    classes: int
    preprocessor: Preprocessor
    candidate: Candidate

    @cached_property
    def _train(self) -> Floats:
        return self.preprocessor.apply(self.rows)

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.classes)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def neighbours(self, queries: Numbers, depth: int, options: SearchOptions) -> Neighbours:
        """The nearest of `rows` to each unscaled query, as many as `depth` if there are."""
        points, depth = self.preprocessor.apply(queries), min(depth, len(self.rows))
        return search(
            self._train, points, depth, self.candidate.metric, self.labels, options=options
        )

    def vote(self, queries: Numbers, options: SearchOptions) -> Votes:
        """Each unscaled query's probabilities and class."""
        k, rule = self.candidate.k, self.candidate.rule
        found = self.neighbours(queries, depth_for(k, rule), options).levelled()
        return vote(found, TrainingLabels.single(self.labels, self._sizes, len(found)), rule, k)

    def voters(self, queries: Numbers, options: SearchOptions) -> Iterator[list[Voter]]:
        """Each query's voters, every one by its row, however long the last tie."""
        k, rule = self.candidate.k, self.candidate.rule
        depth = depth_for(k, rule)
        found = self.neighbours(queries, depth, options)
        beyond = np.bincount(found.overflow[:, 0], found.overflow[:, 2], len(found)).astype(int)
        for query, more in enumerate(beyond.tolist()):
            own = found.span(query, query + 1)
            own = self.neighbours(queries[[query]], depth + more, options) if more else own
            yield voters(own.levelled(), self.labels, self._sizes, rule, k)


def prepare(
    rows: Numbers, labels: Ints, levels: Ints, space: Space, options: SearchOptions
) -> tuple[Preprocessor, Ints]:
    """What the space learns from all these rows, and the numbers of those that editing keeps."""
    preprocessor = space.fit(scaling.fit(rows, levels, space.scaling), rows, labels, levels)
    return preprocessor, space.kept(preprocessor, rows, labels, options)


def fit(
    rows: Numbers,
    labels: Ints,
    levels: Ints,
    classes: int,
    candidate: Candidate,
    options: SearchOptions,
) -> tuple[Classifier, Ints]:
    """The classifier, and the numbers of the rows that it kept."""
    preprocessor, kept = prepare(rows, labels, levels, candidate.space, options)
    if len(kept) < candidate.k:
        raise KnnlabError(
            f"On all the rows, model.editing: {candidate.editing} keeps {len(kept)}, too few for "
            f"the chosen k of {candidate.k}. Keep model.k to {len(kept)} at most."
        )
    if len(kept) < len(rows):
        rows, labels = rows[kept], labels[kept]
    return Classifier(rows, labels, classes, preprocessor, candidate), kept
