"""The settings and results of the steps from `normalize` to `select`."""

from dataclasses import dataclass, field

from knnlab.methods.candidates import CandidateGrid, Dimensions, DistanceSpec, SelectedModel
from knnlab.methods.selection import SelectionSettings
from knnlab.records.uncertainty import CoverageSettings

SELECTION_FILE = "selection.json"  # It holds a `Selection`.


@dataclass(frozen=True)
class RaceSettings:
    """The whole `grid`, and how its candidates are compared."""

    grid: CandidateGrid
    selection: SelectionSettings


@dataclass(frozen=True)
class RaceResult:
    """The `grid` of the candidates that go on to cross-validation."""

    grid: CandidateGrid


@dataclass(frozen=True)
class NormalizeSettings:
    """The `scaling` to fit, which for text is a value of `model.terms`."""

    scaling: str


@dataclass(frozen=True)
class TransformSettings:
    """The `transform` to fit, with all the values of `model.dimensions` that it is to serve.

    `is_quick` is as in `TrainingSet`.
    """

    transform: str
    dimensions: list[Dimensions]
    is_quick: bool


@dataclass(frozen=True)
class TransformResult:
    """Facts about the fits, which tell `verify --rerun` where an earlier release differed."""

    has_zero_columns: bool
    has_separate_fits: bool


@dataclass(frozen=True)
class EditSettings:
    """The `distance` whose editing rule is applied."""

    distance: DistanceSpec


@dataclass(frozen=True)
class EditResult:
    """How many training rows each split kept."""

    n_kept: list[int]


@dataclass(frozen=True)
class SearchSettings:
    """A search for `depth` neighbours. A shard has one of `n_shards` shares of the queries.

    If several DTW `windows` share the search, each query has neighbours under each in turn.
    """

    distance: DistanceSpec
    depth: int
    shard: int = 0
    n_shards: int = 1
    windows: list[float] = field(default_factory=list)

    @property
    def n_windows(self) -> int:
        """The number of lists of neighbours that each query gets."""
        return len(self.windows) or 1


@dataclass(frozen=True)
class SearchResult:
    """The time that the search's shards took, if it had any."""

    shard_seconds: float


@dataclass(frozen=True)
class SweepSettings:
    """A `grid` with one distance, to be given each of the `scores` in `n_repeats` CV repeats."""

    grid: CandidateGrid
    n_repeats: int
    scores: list[str]
    selection: SelectionSettings


@dataclass(frozen=True)
class SelectSettings:
    """The whole `grid`, how to select from it, and any `coverage` to calibrate the models for."""

    grid: CandidateGrid
    selection: SelectionSettings
    coverage: CoverageSettings | None = None


@dataclass(frozen=True)
class MeanScore:
    """A cross-validated score and its standard error."""

    mean: float
    se: float


@dataclass(frozen=True)
class Selection:
    """The model that each train/test split selected, and the `final` one that is saved.

    `cv_scores` are the final model's by name, or None without cross-validation. `dropped` has the
    positions of the candidates whose k exceeds the rows that editing left.
    """

    final: SelectedModel
    of_splits: list[SelectedModel]
    cv_scores: dict[str, MeanScore] | None
    dropped: list[int]


@dataclass(frozen=True)
class SelectResult:
    """The positions of the `distances` that some split selected, whose test rows need a search.

    `kept_share` is the share of the training rows that editing kept, or None if nothing edits.
    """

    distances: list[int]
    kept_share: float | None
