"""The settings and results of the steps that read data files."""

from dataclasses import dataclass, field
from typing import Any

from knnlab.methods.tasks import LearningTask
from knnlab.schema.resolved import Grouping, ResolvedData
from knnlab.schema.settings import ColumnSettings


@dataclass(frozen=True)
class FileIdentity:
    """All that decides what a file holds: the digest of its bytes, and the name of its format."""

    sha256: str
    format: str


@dataclass(frozen=True)
class DataSource:
    """A data file under a config `key` such as "data.path", with its `reading` keys.

    It holds no path, so that moving a file changes no task's key. The task's `paths` has them, as
    "<key>/file" and "<key>/labels_file".
    """

    key: str
    file: FileIdentity
    labels_file: FileIdentity | None
    reading: dict[str, Any]


@dataclass(frozen=True)
class RowSources:
    """Where the labelled rows come from: files, or else the generator with its `generate` keys."""

    training: DataSource | None = None
    test: DataSource | None = None
    generate: dict[str, Any] | None = None


@dataclass(frozen=True)
class FixedTestRows:
    """A test set that is the "first" or the "last" rows of the training file."""

    method: str
    test_ratio: float


@dataclass(frozen=True)
class IngestSettings:
    """What `ingest` reads, and how.

    If an earlier run's `resolved` data is given, the columns' meaning and the groups are taken from
    it. Otherwise they are inferred, and groups are detected for `n_folds` folds, without looking
    at any `fixed_test_rows`.
    """

    sources: RowSources
    columns: ColumnSettings
    resolved: ResolvedData | None
    n_folds: int
    fixed_test_rows: FixedTestRows | None = None


@dataclass(frozen=True)
class IngestResult:
    """What `ingest` read. The defaults stand for data that has not been read yet.

    `width` is the number of encoded columns, or for sparse rows a number that costs as much.
    `class_sizes` counts the rows of `data.path`. For each identifier that many rows share,
    `most_folds` has the number of folds that its groups allow. `may_group` is false if no choice
    of training rows could lead to detecting groups. A variant whose features are some of its
    base's stores no values, but their positions as `columns_of_base`. `time_columns` names the
    one of `data.time`, or else those of dates.
    """

    rows: int = 0
    width: int = 0
    kind: str = "table"
    task: LearningTask = "classification"
    is_sparse: bool = False
    has_missing: bool = False  # Whether some number must be filled in.
    n_channels: int = 0
    features: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    class_sizes: list[int] = field(default_factory=list)
    group: Grouping | None = None
    most_folds: list[int] = field(default_factory=list)
    may_group: bool = False
    time_columns: list[str] = field(default_factory=list)
    columns_of_base: list[int] | None = None


@dataclass(frozen=True)
class NewRowsSettings:
    """The file of `predict.path`, and whether to stop at what looks like a mistake in it."""

    source: DataSource
    refuses_likely_mistakes: bool = True


@dataclass(frozen=True)
class NewRowsResult:
    """The number of rows in the file of `predict.path`."""

    rows: int


@dataclass(frozen=True)
class ApplySettings:
    """The settings of predicting the new rows. There are none, as the final model has them all."""
