"""The settings and results of the steps that read data files."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class IngestResult:
    """What `ingest` found. The defaults stand for data that has not been read yet.

    `width` is the number of encoded columns, or for sparse rows a number that costs as much.
    `class_sizes` counts the rows of `data.path`. `group` describes the grouping, if there is one.
    `most_folds` and `may_group` are as `schema.groups.Groups` has them. A variant whose features
    are some of its base's stores no values, but their positions as `columns_of_base`.
    """

    rows: int = 0
    width: int = 0
    kind: str = "table"
    is_sparse: bool = False
    features: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    class_sizes: list[int] = field(default_factory=list)
    group: dict[str, Any] | None = None
    most_folds: list[int] = field(default_factory=list)
    may_group: bool = False
    columns_of_base: list[int] | None = None
    asks: bool = True
