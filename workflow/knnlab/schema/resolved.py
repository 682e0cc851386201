"""The decisions about a data set: each column's role and kind, and which rows stay together.

The config and the planner import this module, so it needs no NumPy.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from knnlab.methods.tasks import LearningTask

FeatureKind = Literal["number", "category", "date", "text"]


@dataclass(frozen=True)
class ResolvedSchema:
    """The role of each column. It holds no cell's value, so it is safe to publish."""

    label: list[str]  # Several columns of 0 and 1, or none for labels outside the table.
    features: list[str]
    kinds: dict[str, FeatureKind] = field(default_factory=dict)  # Numeric features are omitted.
    identifiers: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # The reason, by column.
    free_text: list[str] = field(default_factory=list)  # Columns of free text that are not used.
    # Whether the files are read as knnlab 0.2.0 and earlier read them, which only their archives
    # ask for. Those releases split text by version 1 of `io.words`, kept fastText's prefix, knew
    # images by fewer endings, took a folder's top level for its classes, and skipped a line of
    # units even if it held some numbers.
    uses_old_rules: bool = False
    task: LearningTask = "classification"
    bit_lengths: list[int] = field(default_factory=list)  # Of the columns of bit strings.


@dataclass(frozen=True)
class Grouping:
    """Which rows no split may separate: those equal in `column`, or if it is None, duplicates.

    An `automatic` grouping was detected, and does not change a test set that the user fixed. An
    `inherited` one was taken over by an ablation's variant from the base experiment.
    """

    column: str | None = None
    automatic: bool = False
    inherited: bool = False


@dataclass(frozen=True)
class ResolvedData:
    """All that was inferred about a data set. A run publishes it, and an archive replays it."""

    schema: ResolvedSchema
    grouping: Grouping | None

    def to_json(self) -> dict[str, Any]:
        """Return the schema's fields and the `group` as JSON values."""
        values = vars(self.schema) | {"group": vars(self.grouping) if self.grouping else None}
        if not self.schema.uses_old_rules:
            del values["uses_old_rules"]
        if self.schema.task == "classification":
            del values["task"]
        if not self.schema.bit_lengths:
            del values["bit_lengths"]
        return values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "ResolvedData":
        """Rebuild the record from what `to_json` returned."""
        schema = ResolvedSchema(**{key: value for key, value in values.items() if key != "group"})
        return cls(schema, Grouping(**values["group"]) if values["group"] else None)
