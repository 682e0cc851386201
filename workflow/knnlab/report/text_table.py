"""A table for people, which the terminal and the page each lay out in their own way."""

from dataclasses import dataclass, field

from knnlab.report.sentences import translate


@dataclass(frozen=True)
class ColumnHeader:
    """A column's title. One that `is_text` holds names or words, which are set flush left."""

    title: str
    is_text: bool = False
    may_be_shortened: bool = True

    def translate_title(self) -> str:
        """Return the title in the report's language."""
        return translate(self.title, "column title")


@dataclass(frozen=True)
class TextTable:
    """Rows of cells. If some must be left out, those at `significant_rows` are kept first."""

    columns: list[ColumnHeader]
    rows: list[list[str]]
    significant_rows: set[int] = field(default_factory=set)


DATASET_COLUMN = ColumnHeader("Data set", is_text=True)
VARIANT_COLUMN = ColumnHeader("Variant", is_text=True)
VERDICT_COLUMN = ColumnHeader("Verdict", is_text=True, may_be_shortened=False)
SCORE_COLUMN = ColumnHeader("Score")
INTERVAL_COLUMN = ColumnHeader("95% interval")
P_VALUE_COLUMN = ColumnHeader("p (Holm)")
