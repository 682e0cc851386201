"""What the config says about a table's columns. The planner imports this, so it needs no NumPy."""

from dataclasses import dataclass, field, fields

from knnlab.io.spelling import normalize_name
from knnlab.methods.tasks import LearningTask

_GROUP_WORDS = ("duplicates", "none")  # The values of `data.group` that name no column.
FILE_ORDER = "rows"  # The value of `data.time` for the order of the file.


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
    task: LearningTask | None = None
    label_separator: str | None = None
    time: str | None = None

    @classmethod
    def from_section(cls, data: object, terms: list[str] | None = None) -> "ColumnSettings":
        """Return the settings in the config's `data` section, with that value of `model.terms`."""
        keys = [key.name for key in fields(cls) if key.name != "terms"]
        return cls(**{key: getattr(data, key) for key in keys}, terms=terms or ["words"])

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
