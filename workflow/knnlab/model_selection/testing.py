"""Predicting each split's test rows with the model that it selected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.backend.choice import Backend
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.limits import MOST_NEIGHBOURS_IN_REPORT
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel
from knnlab.model_selection.fitted_model import combine_members
from knnlab.model_selection.preprocessing import sum_training_labels
from knnlab.model_selection.split_search import GetNeighbours
from knnlab.model_selection.splits import Splits
from knnlab.search.neighbours import NEIGHBOURS_IN_MEMORY
from knnlab.targets.target import Target, Votes
from knnlab.targets.vote_shares import VoteShares, merge_vote_shares
from knnlab.targets.voting import concatenate_votes

_N_NEAREST_ROWS = 3


@dataclass(frozen=True)
class NearestRows:
    """The nearest training `rows` (predictions, neighbours), padded with -1."""

    rows: Ints


def predict_test_rows(
    splits: Splits,
    models: list[SelectedModel],
    target: Target,
    positive: int | None,
    get_neighbours: GetNeighbours,
    backend: Backend,
) -> list[Votes]:
    """Return each split's votes. The neighbours under each distance are asked for once."""
    all_splits = list(splits)
    votes: dict[tuple[int, Candidate], Votes] = {}
    for distance, uses in _group_members_by_distance(models).items():
        neighbours = get_neighbours(distance)
        for number, member in uses:
            test_neighbours, training = neighbours.take_split(all_splits[number])
            votes[number, member] = target.predict(
                test_neighbours, training, member.vote, member.k, backend
            )
    return [
        combine_members(
            target, [votes[number, member] for member in model.weights], model, positive
        )
        for number, model in enumerate(models)
    ]


def collect_predictions(
    splits: Splits, y: Numbers, target: Target, votes: Sequence[Votes]
) -> SplitPredictions:
    """Join each split's votes, with all else that scoring them needs."""
    all_splits = list(splits)
    rows = np.concatenate([split.test for split in all_splits])
    test_sizes = np.array([len(split.test) for split in all_splits])
    training = sum_training_labels(target.encode, y, splits, kept=None)
    joined = concatenate_votes(votes)
    return SplitPredictions(
        split=np.repeat(np.arange(len(all_splits)), test_sizes),
        row=rows,
        y_true=target.decode(y[rows]),
        y_pred=joined.y_pred,
        tied=joined.tied,
        probabilities=joined.probabilities,
        baseline=target.predict_baseline(training.totals),
        train_rows=len(y) - test_sizes,
        fitted_rows=training.n_rows,
        flipped_rows=np.array([np.count_nonzero(split.get_labels(y) != y) for split in all_splits]),
        repeat=splits.repeat_of_split,
    )


def explain_predictions(
    positions: Ints,
    splits: Splits,
    models: list[SelectedModel],
    target: Target,
    get_neighbours: GetNeighbours,
) -> VoteShares:
    """Return the neighbours behind some predictions, which become the queries 0, 1, 2 and so on.

    The `positions` are among the test rows of all the splits.
    """
    explained = [VoteShares.empty()]
    for split, model in zip(splits, models, strict=True):
        span = split.test_span
        queries = np.flatnonzero((span.start <= positions) & (positions < span.stop))
        queries = queries[np.argsort(positions[queries])]  # The neighbours may be read from disk.
        step = max(1, NEIGHBOURS_IN_MEMORY // sum(member.k for member in model.weights))
        for start in range(0, len(queries), step):
            chunk = queries[start : start + step]
            of_members = []
            for member in model.weights:
                neighbours, training = get_neighbours(member.distance).take_split(split)
                neighbours = neighbours.take(positions[chunk] - span.start)
                of_members.append(target.explain(neighbours, training, member.vote, member.k))
            merged = merge_vote_shares(of_members, list(model.weights.values()))
            shares = merged.shorten(MOST_NEIGHBOURS_IN_REPORT, target.task == "classification")
            explained.append(shares.renumber_queries(chunk))
    return VoteShares.join(explained)


def find_nearest_rows(
    splits: Splits, models: list[SelectedModel], get_neighbours: GetNeighbours
) -> NearestRows:
    """Return each test row's nearest few training rows, under its model's first member."""
    pieces = []
    for split, model in zip(splits, models, strict=True):
        neighbours, _ = get_neighbours(model.first.distance).take_split(split)
        pieces += [chunk.indices[:, :_N_NEAREST_ROWS].copy() for chunk in neighbours.iter_chunks()]
    return NearestRows(np.concatenate(pieces))


def _group_members_by_distance(
    models: list[SelectedModel],
) -> dict[DistanceSpec, list[tuple[int, Candidate]]]:
    """Return the ensemble members that use each distance, as (model's position, member)."""
    uses: dict[DistanceSpec, list[tuple[int, Candidate]]] = {}
    for position, model in enumerate(models):
        for member in model.weights:
            uses.setdefault(member.distance, []).append((position, member))
    return uses
