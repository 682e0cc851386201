"""How a schema spells its terms: "good" is a word, "not good" a pair, and "# go" characters."""

from collections.abc import Sequence

import numpy as np

from knnlab.arrays.column_types import TermKind
from knnlab.arrays.types import Ints

CHARACTERS_PREFIX = "#"  # Starts a run of characters, so that it is not taken for a word.


def _find_kind(term: str) -> TermKind:
    if term[0] == CHARACTERS_PREFIX:
        return TermKind.CHARACTERS
    return TermKind.WORD_PAIR if " " in term else TermKind.WORD


def find_term_kinds(terms: Sequence[str]) -> Ints:
    """Return the `TermKind` of each term, as an array (terms,)."""
    return np.fromiter(map(_find_kind, terms), np.int64, len(terms))


def format_term(term: str) -> str:
    """Return a term as users see it. In a run of characters, _ stands for a blank."""
    if term[0] == CHARACTERS_PREFIX:
        return term[1:].replace(" ", "_")
    return term
