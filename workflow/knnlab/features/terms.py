"""Cutting documents into terms, and counting them."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, pairwise, repeat
from operator import add
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.constants import CHARACTERS, PAIR, TERMS, WORD

# Chinese characters and Japanese kana, which are written without blanks.
_UNSPACED = "\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
has_unspaced, _WORD = re.compile(f"[{_UNSPACED}]").search, re.compile(r"\w+")
_ASCII_MARKS = str.maketrans({code: " " for code in range(128) if not _WORD.match(chr(code))})
_MARK = "#"  # Starts a run of characters, so that it is not taken for a word.
_LENGTHS = (3, 4, 5)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def words(text: str) -> list[str]:
    """Runs of letters, digits or _. Unspaced scripts give each character and each pair."""
    if text.isascii():
        return text.lower().translate(_ASCII_MARKS).split()
    if not has_unspaced(text := _folded(text)):
        return _WORD.findall(text)
    found: list[str] = []
    for run, word in _RUNS.findall(text):
        found += [*run, *map(add, run, run[1:])] if run else [word]
    return found


def _pairs(text: str) -> list[str]:
    """Of neighbouring words. In unspaced scripts, `words` has those already."""
    units = [word for _, word in _RUNS.findall(_folded(text))]
    return [f"{a} {b}" for a, b in pairwise(units) if a and b]


def _characters(text: str) -> list[str]:
    """Runs of 3 to 5 within a word and the blanks around it; in unspaced scripts, of 1 to 3."""
    found: list[str] = []
    for run, word in _RUNS.findall(_folded(text)):
        own, lengths = (run, (1, 2, 3)) if run else (f" {word} ", _LENGTHS)
        found += (_MARK + own[i : i + n] for n in lengths for i in range(len(own) - n + 1))
    return found


_CUTTERS = {WORD: words, PAIR: _pairs, CHARACTERS: _characters}


def kinds_of(terms: Sequence[str]) -> Ints:
    return np.array(
        [CHARACTERS if t[0] == _MARK else PAIR if " " in t else WORD for t in terms], np.int64
    )


def shown(term: str) -> str:
    return term.removeprefix(_MARK).replace(" ", "_") if term[0] == _MARK else term


def shared_terms(
    one: Any, other: Any, weights: Floats, known: Sequence[str], most: int = 6
) -> list[str]:
    """Of two rows of counts, those that add most to their cosine."""
    both, *places = np.intersect1d(one.indices, other.indices, return_indices=True)
    gains = (
        np.square(weights[both])
        * (1 + np.log(one.data[places[0]]))
        * (1 + np.log(other.data[places[1]]))
    )
    return [shown(known[both[i]]) for i in np.argsort(-gains, kind="stable")[:most] if gains[i]]


def counted(
    texts: Iterable[str], wanted: list[str], known: list[str] | None = None
) -> tuple[Any, list[str]]:
    """Sparse counts (texts, terms) for the `wanted` values of `model.terms`, and the terms.

    They are those that are `known`, or else all, sorted.
    """
    from knnlab.arrays import sparse

    cutters = [_CUTTERS[kind] for kind in dict.fromkeys(k for name in wanted for k in TERMS[name])]
    places: dict[str, int] = (
        defaultdict(count().__next__) if known is None else dict(zip(known, count()))
    )
    columns, ends = array("i"), [0]
    for text in texts:
        for cut in cutters:
            terms = cut(text)
            columns.extend(
                map(places.__getitem__, terms)
                if known is None
                else map(places.get, terms, repeat(-1))
            )
        ends.append(len(columns))
    indices = np.frombuffer(columns, np.int32)
    vocabulary = list(places)
    if known is None:
        # In the order of appearance, test rows would decide the order of the training rows' terms.
        vocabulary.sort()
        first_places = np.fromiter(map(places.__getitem__, vocabulary), np.int32, len(vocabulary))
        indices = np.argsort(first_places).astype(np.int32)[indices]
    entries = (indices >= 0).astype(np.float64), indices.clip(0), np.array(ends)
    counts = sparse.SparseRows(entries, (len(ends) - 1, max(1, len(places))))
    return sparse.to_sparse_rows(counts), vocabulary
