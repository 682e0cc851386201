"""A selected model, fitted to training rows and ready to predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers
from knnlab.backend.choice import Backend
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel, group_by_distance
from knnlab.methods.metrics import get_metric
from knnlab.methods.selection import ScoringOptions, SelectionSettings
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.geometry import PreprocessedSplit
from knnlab.model_selection.preprocessing import FittedPreprocessing, PreprocessingCache
from knnlab.model_selection.splits import Split, Splits, sum_row_values
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.whitening import fit_whitening
from knnlab.search.index import NeighbourIndex
from knnlab.search.neighbours import Neighbours
from knnlab.targets.target import Target, TrainingLabels, Votes
from knnlab.targets.vote_shares import VoteShares, merge_vote_shares


def combine_members(
    target: Target, votes: list[Votes], model: SelectedModel, positive: int | None
) -> Votes:
    """Return a model's predictions, given the votes of each of its distinct members."""
    combined = votes[0] if len(votes) == 1 else target.average(votes, list(model.weights.values()))
    if model.cutoff is None:
        return combined
    return target.apply_cutoff(combined.probabilities, model.cutoff, ScoringOptions(positive))


@dataclass(frozen=True)
class FittedMember:
    """One member of an ensemble. It searches the model's rows at the sorted positions `kept`."""

    candidate: Candidate
    preprocessor: Preprocessor
    kept: Ints


@dataclass(frozen=True)
class FittedModel:
    """A `selected` model with its unscaled training `rows`, and their labels `y`.

    `members` has one entry for each distinct member of the ensemble. With two classes, `positive`
    is the code of the class that a cut-off applies to.
    """

    rows: Matrix
    y: Numbers
    target: Target
    selected: SelectedModel
    members: list[FittedMember]
    positive: int | None = None

    def predict(self, queries: Matrix, backend: Backend) -> Votes:
        """Predict for unscaled rows (queries, features)."""
        return self.predict_with_neighbours(queries, 1, backend)[0]

    def predict_with_neighbours(
        self, queries: Matrix, least_depth: int, backend: Backend
    ) -> tuple[Votes, Neighbours]:
        """Return the predictions, and at least so many neighbours under the first member."""
        of_members = self._search_for_members(queries, least_depth, backend)
        votes = []
        for number, (member, neighbours) in enumerate(zip(self.members, of_members, strict=True)):
            k = member.candidate.k
            vote = member.candidate.vote
            geometry = PreprocessedSplit(
                slice(0, len(neighbours)), queries, self.rows, member.kept, member.preprocessor
            )
            training = TrainingLabels.for_one_split(
                self.y, self._totals[number], len(neighbours), partial(list, [geometry])
            )
            votes.append(self.target.predict(neighbours, training, vote, k, backend))
        return combine_members(self.target, votes, self.selected, self.positive), of_members[0]

    def _search_for_members(
        self, queries: Matrix, least_depth: int, backend: Backend
    ) -> list[Neighbours]:
        """Return each member's neighbours with levelled ties. Those of one distance share them."""
        candidates = [member.candidate for member in self.members]
        searched = {}
        for distance, numbers in group_by_distance(candidates).items():
            needed = (candidates[i].vote.count_neighbours_needed(candidates[i].k) for i in numbers)
            depth = max(least_depth, *needed)
            searched[distance] = self.find_neighbours(
                queries, depth, backend, numbers[0]
            ).level_ties()
        return [searched[candidate.distance] for candidate in candidates]

    def without_transform(self, plain: DistanceSpec) -> "FittedModel":
        """Return a model whose first member searches under `plain`, with the same scaling."""
        first = self.members[0]
        if plain == first.candidate.distance:
            return self
        preprocessor = Preprocessor(first.preprocessor.types, first.preprocessor.scaler, plain)
        if get_metric(plain.metric).whitens:
            whitening = fit_whitening(preprocessor.transform(self.rows[first.kept]))
            preprocessor = replace(preprocessor, whitening=whitening)
        candidate = Candidate(1, plain)
        member = FittedMember(candidate, preprocessor, first.kept)
        return replace(self, selected=SelectedModel([candidate]), members=[member])

    def find_neighbours(
        self, queries: Matrix, depth: int, backend: Backend, member_number: int = 0
    ) -> Neighbours:
        """Find the nearest of the `rows` to each unscaled query, under one member's distance."""
        member = self.members[member_number]
        points = member.preprocessor.transform(queries, backend.threads)
        depth = min(depth, len(member.kept))
        neighbours = self._get_index(member_number, backend.threads).search(points, depth, backend)
        if len(member.kept) == len(self.y):
            return neighbours
        return neighbours.reindex(member.kept, depth)

    def predict_for_each_k(self, queries: Matrix, ks: list[int], backend: Backend) -> list[Matrix]:
        """Return the first member's classes at each of the increasing `ks`, from one search."""
        vote = self.members[0].candidate.vote
        depth = vote.count_neighbours_needed(ks[-1])
        neighbours = self.find_neighbours(queries, depth, backend).level_ties()
        training = TrainingLabels.for_one_split(self.y, self._totals[0], len(neighbours))
        no_labels = np.zeros(len(neighbours), dtype=np.int32)
        of_each_k = self.target.predict_for_each_k(
            neighbours, training, no_labels, [vote], ks, False, backend
        )
        return [predictions.y_pred for predictions in of_each_k]

    def explain(self, queries: Matrix, most: int, backend: Backend) -> VoteShares:
        """Return the shares of up to so many of each query's neighbours, and sum any others'."""
        of_members = []
        for number, neighbours in enumerate(self._search_for_members(queries, most, backend)):
            candidate = self.members[number].candidate
            training = TrainingLabels.for_one_split(self.y, self._totals[number], len(neighbours))
            of_members.append(
                self.target.explain(neighbours, training, candidate.vote, candidate.k)
            )
        merged = merge_vote_shares(of_members, list(self.selected.weights.values()))
        return merged.shorten(most, by_label=self.target.task == "classification")

    @cached_property
    def _totals(self) -> list[Floats]:
        """For each member, the sum of its rows' encoded labels."""
        values = self.target.encode(self.y)
        return [sum_row_values(values, member.kept) for member in self.members]

    @cached_property
    def _indexes(self) -> dict[int, NeighbourIndex]:
        """The cache that `_get_index` fills, by the member's number."""
        return {}

    def _get_index(self, number: int, threads: int) -> NeighbourIndex:
        """Return a member's index, which is built on first use and kept for later queries."""
        if number not in self._indexes:
            member = self.members[number]
            rows = self.rows if len(member.kept) == len(self.y) else self.rows[member.kept]
            self._indexes[number] = NeighbourIndex(
                member.preprocessor.transform(rows, threads),
                member.preprocessor.metric,
                self.target.encode(self.y[member.kept]),
            )
        return self._indexes[number]

    def __getstate__(self) -> dict[str, object]:
        """Leave the cached indexes out of a pickle."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


def assemble_model(
    data: LabelledData,
    split: Split,
    selected: SelectedModel,
    positive: int | None,
    get_preprocessing: Callable[[DistanceSpec], FittedPreprocessing],
) -> tuple[FittedModel, Ints]:
    """Put together one split's model from preprocessing that is already fitted.

    Return it with the numbers of its rows, which are those that some member's editing kept.
    """
    data = data.encoded_by(selected.first.distance.encoder)  # An ensemble has only one.
    fitted = {member: get_preprocessing(member.distance) for member in selected.weights}
    kept = {member: fitted[member].get_training_rows(split) for member in fitted}
    is_used = np.zeros(len(data), dtype=bool)
    for rows in kept.values():
        is_used[rows] = True
    used = np.flatnonzero(is_used)
    position_of_row = np.cumsum(is_used) - 1
    members = [
        FittedMember(member, preprocessing.get_preprocessor(split), position_of_row[kept[member]])
        for member, preprocessing in fitted.items()
    ]
    y = split.get_labels(data.y)[used]
    return FittedModel(data.take_features(used), y, data.target, selected, members, positive), used


def fit_final_model(
    data: LabelledData, selected: SelectedModel, selection: SelectionSettings, backend: Backend
) -> tuple[FittedModel, Ints]:
    """Fit a selected model to all the rows, and return it as `assemble_model` does."""
    splits = Splits.train_on_all(len(data))
    distances = [member.distance for member in selected.members]
    preprocessing = PreprocessingCache(
        data, splits, distances, backend, always_fill=True, is_quick=selection.race
    )
    positive = selection.options.positive
    model, used = assemble_model(data, next(iter(splits)), selected, positive, preprocessing.fit)
    for member in model.members:
        candidate = member.candidate
        if len(member.kept) < candidate.k:
            raise KnnlabError(
                f"On all the rows, model.editing: {candidate.distance.editing} keeps "
                f"{len(member.kept)}, too few for the selected k of {candidate.k}. Keep model.k to "
                f"{len(member.kept)} at most."
            )
    return model, used
