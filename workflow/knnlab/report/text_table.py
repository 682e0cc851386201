"""A table for people, which the terminal and the page each lay out in their own way."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    """A column's title. One that `is_text` holds names or words, which are set flush left."""

    title: str
    is_text: bool = False
    may_be_shortened: bool = True


@dataclass(frozen=True)
class TextTable:
    """Rows of cells. If some must be left out, those at `significant_rows` are kept first."""

    columns: list[Column]
    rows: list[list[str]]
    significant_rows: set[int] = field(default_factory=set)


DATASET_COLUMN = Column("Data set", is_text=True)
VARIANT_COLUMN = Column("Variant", is_text=True)
VERDICT_COLUMN = Column("Verdict", is_text=True, may_be_shortened=False)
SCORE_COLUMN = Column("Score")
INTERVAL_COLUMN = Column("95% interval")
P_VALUE_COLUMN = Column("p (Holm)")
