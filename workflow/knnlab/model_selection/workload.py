"""Choosing the back end for searching and voting, by the time that NumPy would take."""

from knnlab.arrays.types import Matrix
from knnlab.backend.choice import Backend, choose_backend
from knnlab.methods.candidates import CandidateGrid, DistanceSpec, SelectedModel, VoteSpec
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.records.splitting import SplitSizes
from knnlab.search.index import estimate_numpy_seconds
from knnlab.targets.voting import estimate_python_seconds

_VOTES_PER_SELECTION = 3
_SEARCHES_PER_EDITING = 2  # About so many searches of all a split's training rows for each other.


def estimate_search_seconds(data: LabelledData, sizes: SplitSizes, distance: DistanceSpec) -> float:
    """Estimate the time of searching for all the splits' test rows."""
    data = data.encoded_by(distance.encoder)
    n_queries = sizes.n_test_rows // sizes.n_searches
    n_rows = sizes.largest_training_set
    return sizes.n_searches * estimate_numpy_seconds(
        n_rows, n_queries, data.types.n_encoded, distance.get_metric_spec(data.types.n_channels)
    )


def estimate_editing_seconds(
    data: LabelledData, sizes: SplitSizes, distance: DistanceSpec
) -> float:
    """Estimate the time of editing every split's training rows."""
    if distance.editing == "none":
        return 0
    n_rows = sizes.largest_training_set
    metric = distance.get_metric_spec(data.types.n_channels)
    search_seconds = estimate_numpy_seconds(n_rows, n_rows, data.types.n_encoded, metric)
    vote_seconds = estimate_python_seconds(n_rows, VoteSpec(), [distance.editing_k])
    return _SEARCHES_PER_EDITING * sizes.n_splits * (search_seconds + vote_seconds)


def estimate_voting_seconds(n_test_rows: int, grid: CandidateGrid) -> float:
    """Estimate the time of the votes of all a grid's candidates for so many rows."""
    votes = [vote for of_weighting in grid.votes for vote in of_weighting]
    return len(grid.distances) * sum(
        estimate_python_seconds(n_test_rows, vote, grid.ks) for vote in votes
    )


def estimate_selection_seconds(n_test_rows: int, grid: CandidateGrid) -> float:
    """Estimate the time of the few votes that selecting a model, and describing it, take."""
    return _VOTES_PER_SELECTION * estimate_python_seconds(n_test_rows, VoteSpec(), grid.ks[-1:])


def estimate_prediction_seconds(n_queries: int, model: SelectedModel) -> float:
    """Estimate the time of a model's votes for so many rows."""
    return sum(
        estimate_python_seconds(n_queries, member.vote, [member.k]) for member in model.weights
    )


def choose_backend_for_tuning(
    data: LabelledData, sizes: SplitSizes, grid: CandidateGrid, threads: int
) -> Backend:
    """Choose the back end for a whole cross-validation."""
    seconds = estimate_voting_seconds(sizes.n_test_rows, grid)
    for distance in grid.distances:
        seconds += estimate_search_seconds(data, sizes, distance)
        seconds += estimate_editing_seconds(data, sizes, distance)
    return choose_backend(threads, seconds)


def choose_backend_for_fitting(data: LabelledData, model: SelectedModel, threads: int) -> Backend:
    """Choose the back end for fitting a model to all the rows, in which only editing searches."""
    sizes = SplitSizes(largest_training_set=len(data))
    seconds = sum(
        estimate_editing_seconds(data, sizes, member.distance) for member in model.weights
    )
    return choose_backend(threads, seconds)


def choose_backend_for_queries(model: FittedModel, queries: Matrix, threads: int) -> Backend:
    """Choose the back end for a fitted model's predictions."""
    n_queries = queries.shape[0]
    seconds = estimate_prediction_seconds(n_queries, model.selected)
    for member in model.members:
        metric = member.preprocessor.metric
        seconds += estimate_numpy_seconds(len(member.kept), n_queries, queries.shape[1], metric)
    return choose_backend(threads, seconds)
