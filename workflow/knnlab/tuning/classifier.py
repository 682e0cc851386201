"""A choice fitted to training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.errors import KnnlabError
from knnlab.evaluation.cutoff import flagged
from knnlab.preprocess import scaling
from knnlab.preprocess.scaling import Scaler
from knnlab.preprocess.space import Preprocessor, Space
from knnlab.search.engine import Index, SearchOptions
from knnlab.search.neighbours import Neighbours
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.choice import Choice
from knnlab.tuning.part_maps import fit_maps
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Listed
from knnlab.voting.blend import blended_voters, blended_votes
from knnlab.voting.vote import TrainingLabels, Votes, depth_for, vote
from knnlab.voting.voters import Voter, voters


def decided(votes: list[Votes], choice: Choice, positive: int | None) -> Votes:
    """From the votes of the choice's distinct picks."""
    found = blended_votes(votes, list(choice.shares.values()))
    if choice.cutoff is None or positive is None:
        return found
    shares = found.probabilities
    return Votes(
        shares, flagged(shares, choice.cutoff, positive), shares[:, positive] == choice.cutoff
    )


@dataclass(frozen=True)
class Member:
    """One pick. It searches the classifier's rows at the positions `kept`, which rise."""

    candidate: Candidate
    preprocessor: Preprocessor
    kept: Ints


@dataclass(frozen=True)
class Classifier:
    """`rows` (rows, features) are unscaled. There is a member for each distinct pick."""

    rows: Numbers
    labels: Ints
    classes: int
    choice: Choice
    members: list[Member]
    positive: int | None = None

    @cached_property
    def _indexes(self) -> dict[int, Index]:
        return {}

    def _index(self, member: int, threads: int) -> Index:
        if member not in self._indexes:
            own = self.members[member]
            rows = self.rows if len(own.kept) == len(self.labels) else self.rows[own.kept]
            train = own.preprocessor.apply(rows, threads)
            self._indexes[member] = Index(train, own.candidate.metric, self.labels[own.kept])
        return self._indexes[member]

    @cached_property
    def _sizes(self) -> list[Ints]:
        return [np.bincount(self.labels[own.kept], minlength=self.classes) for own in self.members]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def neighbours(
        self, queries: Numbers, depth: int, options: SearchOptions, member: int = 0
    ) -> Neighbours:
        """The nearest of `rows` to each unscaled query, as many as `depth` if there are."""
        own = self.members[member]
        points, depth = own.preprocessor.apply(queries, options.threads), min(depth, len(own.kept))
        found = self._index(member, options.threads).search(points, depth, options=options)
        return found if len(own.kept) == len(self.labels) else found.renumbered(own.kept, depth)

    def vote(self, queries: Numbers, options: SearchOptions) -> Votes:
        """Each unscaled query's probabilities and class."""
        votes = []
        for number, own in enumerate(self.members):
            k, rule = own.candidate.k, own.candidate.rule
            found = self.neighbours(queries, depth_for(k, rule), options, number).levelled()
            training = TrainingLabels.single(self.labels, self._sizes[number], len(found))
            votes.append(vote(found, training, rule, k))
        return decided(votes, self.choice, self.positive)

    def _voters(
        self, queries: Numbers, options: SearchOptions, member: int
    ) -> Iterator[list[Voter]]:
        k, rule = self.members[member].candidate.k, self.members[member].candidate.rule
        depth, sizes = depth_for(k, rule), self._sizes[member]
        found = self.neighbours(queries, depth, options, member)
        beyond = np.bincount(found.overflow[:, 0], found.overflow[:, 2], len(found)).astype(int)
        for query, more in enumerate(beyond.tolist()):
            own = found.span(query, query + 1)
            own = self.neighbours(queries[[query]], depth + more, options, member) if more else own
            yield voters(own.levelled(), self.labels, sizes, rule, k)

    def voters(self, queries: Numbers, options: SearchOptions) -> Iterator[list[Voter]]:
        """Each query's voters, every one by its row, however long the last tie."""
        each = (self._voters(queries, options, number) for number in range(len(self.members)))
        for own in zip(*each, strict=True):
            yield blended_voters(list(own), list(self.choice.shares.values()))


def prepare(data: LabelledRows, space: Space, options: SearchOptions) -> tuple[Preprocessor, Ints]:
    """What the space learns from all these rows, and the numbers of those that editing keeps."""
    scaler, learnt = (
        scaling.fit(data.features, data.levels, space.method, True, options.threads),
        None,
    )
    if space.transform != "none":
        everyone, wanted = np.arange(len(data.labels)), [space.dimensions]
        parts, stored = (
            Listed([(everyone, everyone[:0])]),
            Scaler(*(own[None] for own in vars(scaler).values())),
        )
        scalers = PartScalers(data, space.method, stored)
        maps = fit_maps(data, parts, scalers, space.transform, wanted, options.threads)
        learnt = maps.of(0, space.dimensions)
    own = Preprocessor(scaler, data.levels, space.metric, learnt)
    return own, space.kept(own, data.features, data.labels, options)


def fit(
    data: LabelledRows, choice: Choice, positive: int | None, options: SearchOptions
) -> tuple[Classifier, Ints]:
    """The classifier, and the numbers of its rows: those that some pick's editing kept."""
    prepared = {pick: prepare(data, pick.space, options) for pick in choice.shares}
    for pick, (_, kept) in prepared.items():
        if len(kept) < pick.k:
            raise KnnlabError(
                f"On all the rows, model.editing: {pick.editing} keeps {len(kept)}, too few for "
                f"the chosen k of {pick.k}. Keep model.k to {len(kept)} at most."
            )
    is_used = np.zeros(len(data.labels), dtype=bool)
    for _, kept in prepared.values():
        is_used[kept] = True
    used, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    members = [Member(pick, own, places[kept]) for pick, (own, kept) in prepared.items()]
    rows = data.features if is_used.all() else data.features[used]
    return Classifier(rows, data.labels[used], data.classes, choice, members, positive), used
