"""What the columns of a feature matrix hold: numbers, category codes or term counts."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from knnlab.arrays.types import Bools, Ints


class TermKind(IntEnum):
    """How a term was cut from a document."""

    WORD = 1
    WORD_PAIR = 2
    CHARACTERS = 3


# The kinds of term that each value of `model.terms` uses.
TERM_KINDS = {
    "words": [TermKind.WORD],
    "word_pairs": [TermKind.WORD, TermKind.WORD_PAIR],
    "characters": [TermKind.CHARACTERS],
}


@dataclass(frozen=True)
class ColumnTypes:
    """The type of each column of a feature matrix, in which NaN is a missing number.

    `n_categories` (columns,) is the number of codes that a categorical column can hold, and 0 for
    any other column. For documents, every column counts a term, and `term_kinds` (columns,) holds
    its `TermKind`. For a table, `term_kinds` is empty.

    If the rows are time series, `n_channels` is not 0, and `arrays.series` describes them. If the
    matrix `holds_distances`, `search.precomputed` does.
    """

    n_categories: Ints
    term_kinds: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    n_channels: int = 0
    holds_distances: bool = False

    @classmethod
    def for_numbers(cls, n_columns: int) -> "ColumnTypes":
        """Return the types of a matrix whose columns are all numbers."""
        return cls(np.zeros(n_columns, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.n_categories)

    @property
    def is_text(self) -> bool:
        """Whether the columns count the terms of documents."""
        return len(self.term_kinds) > 0

    @property
    def has_own_features(self) -> bool:
        """Whether each column means something alone, unlike a series' points or distances."""
        return not (self.n_channels or self.holds_distances)

    @property
    def is_categorical(self) -> Bools:
        """A mask of the columns that hold category codes."""
        return self.n_categories > 0

    @property
    def is_numeric(self) -> Bools:
        """A mask of the columns that hold numbers."""
        return np.zeros(len(self), dtype=bool) if self.is_text else ~self.is_categorical

    @property
    def n_encoded(self) -> int:
        """The number of columns once each category has a column of its own."""
        return int(np.maximum(self.n_categories, 1).sum())

    def take(self, columns: Ints) -> "ColumnTypes":
        """Return the types of those columns."""
        term_kinds = self.term_kinds[columns] if self.is_text else self.term_kinds
        return replace(self, n_categories=self.n_categories[columns], term_kinds=term_kinds)
