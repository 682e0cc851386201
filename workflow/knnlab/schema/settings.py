"""What the config says about a table's columns."""

from dataclasses import dataclass, field, fields
from typing import Any

from knnlab.io.table import fold

_GROUP_WORDS = ("duplicates", "none")  # The values of `data.group` that name no column.


@dataclass(frozen=True)
class ColumnSettings:
    """The `data` keys that say what the columns mean, and `model.terms`."""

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

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "ColumnSettings":
        """Return the settings among `values`, which may hold other keys too."""
        return cls(**{key.name: values[key.name] for key in fields(cls) if key.name in values})

    @property
    def group_column(self) -> str | None:
        """The column that `data.group` refers to, if it refers to one."""
        if self.group and fold(self.group) not in _GROUP_WORDS:
            return self.group
        return None

    @property
    def first_label(self) -> str | None:
        """The first column in `data.label`, which is the one to take from a labels file."""
        return self.label[0] if self.label else None
