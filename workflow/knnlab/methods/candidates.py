"""The `model` keys, and the candidates that cross-validation chooses among.

To add a key, give `DistanceSpec` or `VoteSpec` a field, and the estimators a parameter. The
config, the grid, the cache keys, the results and the saved model all follow from the field.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from knnlab.limits import LIMITS
from knnlab.methods.editings import EDITINGS
from knnlab.methods.encoders import NO_ENCODER
from knnlab.methods.metrics import HIGHEST_P, LOWEST_P, METRICS, MetricSpec, get_metric
from knnlab.methods.scalings import SCALINGS
from knnlab.methods.transforms import TRANSFORMS
from knnlab.methods.weightings import WEIGHTINGS

Dimensions = int | float | None  # A number of axes, a share of the variance, or None for all.


@dataclass(frozen=True, eq=False)
class OneOf:
    """Marks a field whose value must be among these `names`, such as the keys of a table."""

    names: Iterable[str]


@dataclass(frozen=True)
class InRange:
    """Marks a field whose value must lie between these bounds, inclusive."""

    lowest: float
    highest: float | None = None


@dataclass(frozen=True, kw_only=True)
class DistanceSpec:
    """The settings that decide which training rows are a row's neighbours.

    In an estimator, the `metric` may also be the caller's function.
    """

    transform: Annotated[str, OneOf(TRANSFORMS)] = "none"
    dimensions: Dimensions = None
    scaling: Annotated[str, OneOf(SCALINGS)] = "none"
    metric: Annotated[str, OneOf(METRICS)] = "euclidean"
    editing: Annotated[str, OneOf(EDITINGS)] = "none"
    editing_k: Annotated[int, InRange(1, LIMITS["rows"])] = 3
    terms: Literal["words", "word_pairs", "characters"] | None = None
    p: Annotated[float, InRange(LOWEST_P, HIGHEST_P)] | None = None  # Only "minkowski" has one.
    window: Annotated[float, InRange(0, 1)] | None = None  # Only "dtw" has one.
    encoder: str | None = None  # It is None unless some candidate has a pretrained one.

    @property
    def normalization(self) -> str:
        """What `preprocess.scaling` fits: for text the kind of terms, and otherwise the scaling."""
        return self.terms or self.scaling

    @property
    def learns_only_scales(self) -> bool:
        """Whether a split takes nothing from its training rows but fill values and scales."""
        learns_more = self.learns_map or self.terms or get_metric(self.metric).whitens
        return self.editing == "none" and not learns_more

    @property
    def learns_nothing(self) -> bool:
        """Whether the distances are the same in every split, unless numbers are missing."""
        return self.learns_only_scales and not SCALINGS[self.scaling].is_learnt

    @property
    def is_encoded(self) -> bool:
        """Whether the rows are a pretrained encoder's vectors."""
        return self.encoder not in (None, NO_ENCODER)

    @property
    def learns_map(self) -> bool:
        """Whether the transform is learnt from the training rows."""
        return TRANSFORMS[self.transform].is_learnt

    def get_metric_spec(self, n_channels: int) -> MetricSpec:
        """Return the metric with its parameters, for rows of that many channels."""
        windows = (1.0 if self.window is None else self.window,)
        return MetricSpec(self.metric, self.p or 2.0, windows, n_channels)

    def without_unused(self) -> "DistanceSpec":
        """Return equivalent settings with any that have no effect reset, so that work is shared."""
        return self if EDITINGS[self.editing].uses_k else replace(self, editing_k=1)


@dataclass(frozen=True, kw_only=True)
class VoteSpec:
    """The settings, other than k, that decide how the neighbours' labels are combined."""

    weights: Annotated[str, OneOf(WEIGHTINGS)] = "uniform"
    temperature: Annotated[float, InRange(1e-100)] = 1.0
    priors: Literal["data", "uniform"] = "data"
    max_distance: Annotated[float, InRange(0)] | None = None
    distance_ties: Literal["share", "first"] = "share"
    vote_ties: Literal["nearest", "smallest"] = "nearest"
    estimate: Literal["mean", "median", "linear"] | None = None  # Only a regression has one.
    ridge: Annotated[float, InRange(1e-9, 1e100)] | None = None  # Only "linear" has one.

    def count_neighbours_needed(self, k: int) -> int:
        """Return how deep a search must be for a vote among k neighbours."""
        return k + 1 if WEIGHTINGS[self.weights].uses_next_distance else k


DISTANCE_KEYS = [field.name for field in fields(DistanceSpec)]
VOTE_KEYS = [field.name for field in fields(VoteSpec)]
# The order in which the results list the keys. Any that is not named here follows these.
_LISTED_FIRST = [
    *("k", "weights", "scaling", "metric", "editing", "editing_k", "priors", "max_distance"),
    *("distance_ties", "vote_ties", "transform", "dimensions", "temperature", "terms"),
]
MODEL_KEYS = list(dict.fromkeys([*_LISTED_FIRST, *DISTANCE_KEYS, *VOTE_KEYS]))
CLASS_KEYS = ("editing", "editing_k", "priors", "vote_ties")  # These need one class for each row.
REGRESSION_KEYS = ("estimate", "ridge")
METRIC_OF_PARAMETER = {"p": "minkowski", "window": "dtw"}
OPTIONAL_KEYS = (*METRIC_OF_PARAMETER, "encoder")  # Results list these only where they are set.


@dataclass(frozen=True)
class Candidate:
    """One value for each `model` key."""

    k: int
    distance: DistanceSpec = DistanceSpec()
    vote: VoteSpec = VoteSpec()

    @classmethod
    def from_keys(cls, values: dict[str, Any]) -> "Candidate":
        """Build a candidate from its `model` keys. Those that are absent take their defaults."""
        return cls(
            values["k"],
            DistanceSpec(**{key: values[key] for key in DISTANCE_KEYS if key in values}),
            VoteSpec(**{key: values[key] for key in VOTE_KEYS if key in values}),
        )

    @property
    def family(self) -> tuple[DistanceSpec, str | None]:
        """The distance and the estimate. An ensemble is drawn from each family's best."""
        return self.distance, self.vote.estimate

    def to_keys(self) -> dict[str, Any]:
        """Return the value of each `model` key, but for those of other tasks or metrics."""
        values = {"k": self.k, **vars(self.distance), **vars(self.vote)}
        unused = [key for key in OPTIONAL_KEYS if values[key] is None]
        unused += CLASS_KEYS if self.vote.estimate else REGRESSION_KEYS
        return {key: values[key] for key in MODEL_KEYS if key not in unused}


@dataclass(frozen=True)
class CandidateGrid:
    """Every combination of a k, a distance and a vote.

    `votes` has a list for each weighting and temperature. Candidates are ordered by k, then by
    weighting, then by distance, then by the other vote settings, and the earlier wins a tie.
    """

    ks: list[int]
    distances: list[DistanceSpec]
    votes: list[list[VoteSpec]]

    def __len__(self) -> int:
        return len(self.ks) * len(self.distances) * sum(map(len, self.votes))

    def list_candidates(self) -> list[Candidate]:
        """Return all the candidates, in the order that breaks ties."""
        return [
            Candidate(k, distance, vote)
            for k in self.ks
            for votes_of_weighting in self.votes
            for distance in self.distances
            for vote in votes_of_weighting
        ]

    def list_values(self, key: str) -> list[Any]:
        """Return the distinct values that the candidates have for a `model` key."""
        if key == "k":
            return self.ks
        all_votes = [vote for votes_of_weighting in self.votes for vote in votes_of_weighting]
        specs = self.distances if key in DISTANCE_KEYS else all_votes
        if key == "ridge":
            specs = [vote for vote in all_votes if vote.estimate == "linear"] or all_votes
        if key in METRIC_OF_PARAMETER:
            specs = [spec for spec in self.distances if getattr(spec, key) is not None] or specs
        return list(dict.fromkeys(getattr(spec, key) for spec in specs))

    def list_keys(self) -> list[str]:
        """Return the `model` keys that some candidate has."""
        vote = self.votes[0][0]
        used = {key for spec in self.distances for key in Candidate(1, spec, vote).to_keys()}
        return [key for key in MODEL_KEYS if key in used]

    @property
    def n_families(self) -> int:
        """The number of candidates that an ensemble can be drawn from."""
        return len(self.distances) * len(self.list_values("estimate"))

    def count_neighbours_needed(self) -> int:
        """Return how deep one search must be to serve every candidate."""
        return max(votes[0].count_neighbours_needed(self.ks[-1]) for votes in self.votes)


def list_shared_windows(distance: DistanceSpec, distances: list[DistanceSpec]) -> list[float]:
    """Return the DTW windows, among these distances, that share one search with `distance`'s.

    The list is empty if it is searched alone, as it is if editing gives each window other rows.
    """
    if distance.window is None or distance.editing != "none":
        return []
    alike = [other for other in distances if replace(other, window=distance.window) == distance]
    return [other.window for other in alike if other.window is not None] if len(alike) > 1 else []


def group_by_distance(candidates: list[Candidate]) -> dict[DistanceSpec, list[int]]:
    """Return the positions of the candidates that share each distance, and so one search."""
    positions: dict[DistanceSpec, list[int]] = {}
    for position, candidate in enumerate(candidates):
        positions.setdefault(candidate.distance, []).append(position)
    return positions


@dataclass(frozen=True)
class SelectedModel:
    """What cross-validation selects: an ensemble of candidates, and for two classes a cut-off.

    The prediction is the mean of the `members`' predictions. Usually there is one member, and a
    candidate may be a member more than once.
    """

    members: list[Candidate]
    cutoff: float | None = None

    @property
    def first(self) -> Candidate:
        """The member that was selected first, which is the best single candidate."""
        return self.members[0]

    @property
    def weights(self) -> dict[Candidate, float]:
        """Each distinct member's share of the ensemble."""
        return {member: self.members.count(member) / len(self.members) for member in self.members}


def list_dimensions(distances: list[DistanceSpec], transform: str) -> list[Dimensions]:
    """Return the values of `model.dimensions` that one transform has among these distances."""
    values = [distance.dimensions for distance in distances if distance.transform == transform]
    return list(dict.fromkeys(values))
