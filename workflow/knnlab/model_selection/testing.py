"""Predicting each split's test rows with the model that it selected."""

from collections.abc import Sequence

import numpy as np

from knnlab.arrays.types import Numbers
from knnlab.backend.choice import Backend
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel
from knnlab.model_selection.fitted_model import combine_members
from knnlab.model_selection.preprocessing import sum_training_labels
from knnlab.model_selection.split_search import GetNeighbours
from knnlab.model_selection.splits import Splits
from knnlab.records.testing import ExplainedPrediction, VoteShare
from knnlab.targets.target import Target, Votes
from knnlab.targets.vote_shares import merge_vote_shares
from knnlab.targets.voting import concatenate_votes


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
    positions: list[int],
    predictions: SplitPredictions,
    splits: Splits,
    models: list[SelectedModel],
    get_neighbours: GetNeighbours,
) -> list[ExplainedPrediction]:
    """List the neighbours' shares of the vote, for the predictions at those positions."""
    all_splits = list(splits)
    split_numbers = predictions.split[positions].tolist()
    model_of_prediction = [models[number] for number in split_numbers]
    shares: dict[tuple[int, Candidate], list[VoteShare]] = {}
    for distance, uses in _group_members_by_distance(model_of_prediction).items():
        neighbours = get_neighbours(distance)
        for i, member in uses:
            split = all_splits[split_numbers[i]]
            shares[i, member] = neighbours.target.explain(
                neighbours.neighbours.take_range(positions[i], positions[i] + 1),
                split.get_labels(neighbours.y),
                neighbours.training.totals[split.number],
                member.vote,
                member.k,
            )
    explained = []
    for i, model in enumerate(model_of_prediction):
        member_shares = [shares[i, member] for member in model.weights]
        merged = merge_vote_shares(member_shares, list(model.weights.values()))
        explained.append(ExplainedPrediction(positions[i], merged))
    return explained


def _group_members_by_distance(
    models: list[SelectedModel],
) -> dict[DistanceSpec, list[tuple[int, Candidate]]]:
    """Return the ensemble members that use each distance, as (model's position, member)."""
    uses: dict[DistanceSpec, list[tuple[int, Candidate]]] = {}
    for position, model in enumerate(models):
        for member in model.weights:
            uses.setdefault(member.distance, []).append((position, member))
    return uses
