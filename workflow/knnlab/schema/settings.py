"""What the config says about a table's columns. The planner imports this, so it needs no NumPy."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from knnlab.io.spelling import normalize_name
from knnlab.methods.encoders import NO_ENCODER
from knnlab.methods.tasks import LearningTask

_GROUP_WORDS = ("duplicates", "none")  # The values of `data.group` that name no column.
FILE_ORDER = "rows"  # The value of `data.time` for the order of the file.


@dataclass(frozen=True)
class ColumnSettings:
    """The `data` keys that say what the columns mean, and what the `model` keys imply of that."""

    names: list[str] | None = None
    label: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    id: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=lambda: ["words"])
    group: str | None = None
    letter_case: str | None = None
    task: LearningTask | None = None
    label_separator: str | None = None
    time: str | None = None
    series: bool | None = None
    holds_distances: bool = False
    expects_bits: bool = False  # Whether True and False, and short strings of 0 and 1, are bits.
    has_encoder: bool = False  # Whether every candidate has a pretrained one.

    @classmethod
    def from_section(
        cls,
        data: object,
        terms: list[str] | None = None,
        metrics: Collection[str] = (),
        encoders: list[str] | None = None,
    ) -> "ColumnSettings":
        """Return the settings in the config's `data` section, given those `model` keys."""
        of_model: dict[str, Any] = {
            "terms": terms or ["words"],
            "holds_distances": "precomputed" in metrics,
            "expects_bits": "jaccard" in metrics or "hamming" in metrics,
            "has_encoder": NO_ENCODER not in (encoders or [NO_ENCODER]),
        }
        if "dtw" in metrics:
            of_model["series"] = True
        keys = [key.name for key in fields(cls) if key.name not in of_model]
        return cls(**{key: getattr(data, key) for key in keys}, **of_model)

    def count_channels(self, of_format: int) -> int:
        """Return the rows' channels, or 0 unless they are series, given those of their format."""
        if self.series is None:
            return of_format
        return max(1, of_format) if self.series else 0

    @property
    def group_column(self) -> str | None:
        """The column that `data.group` refers to, if it refers to one."""
        if self.group and normalize_name(self.group) not in _GROUP_WORDS:
            return self.group
        return None

    @property
    def time_column(self) -> str | None:
        """The column that `data.time` refers to, if it refers to one."""
        if self.time and normalize_name(self.time) not in (FILE_ORDER, "none"):
            return self.time
        return None

    @property
    def first_label(self) -> str | None:
        """The first column in `data.label`, which is the one to take from a labels file."""
        return self.label[0] if self.label else None
