"""Splitting documents into terms, and counting them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, pairwise, repeat

import numpy as np

from knnlab.arrays.column_types import TERM_KINDS, TermKind
from knnlab.arrays.types import Floats, Matrix
from knnlab.io.words import TOKENIZER_VERSION, find_runs, split_words
from knnlab.schema.terms import CHARACTERS_PREFIX, format_term

_NGRAM_LENGTHS = (3, 4, 5)
_UNSPACED_NGRAM_LENGTHS = (1, 2, 3)
_UNKNOWN_TERM = -1


def _find_word_pairs(text: str, version: int) -> list[str]:
    """Return the pairs of neighbouring words. In unspaced scripts, `split_words` has them."""
    spaced_words = [word for _, word in find_runs(text, version)]
    return [f"{first} {second}" for first, second in pairwise(spaced_words) if first and second]


def _find_character_ngrams(text: str, version: int) -> list[str]:
    """Return the runs of characters within each word and the blanks around it."""
    ngrams: list[str] = []
    for unspaced_run, word in find_runs(text, version):
        characters = unspaced_run or f" {word} "
        for length in _UNSPACED_NGRAM_LENGTHS if unspaced_run else _NGRAM_LENGTHS:
            starts = range(len(characters) - length + 1)
            ngrams += [CHARACTERS_PREFIX + characters[start : start + length] for start in starts]
    return ngrams


_TOKENIZERS: dict[TermKind, Callable[[str, int], list[str]]] = {
    TermKind.WORD: split_words,
    TermKind.WORD_PAIR: _find_word_pairs,
    TermKind.CHARACTERS: _find_character_ngrams,
}


def find_shared_terms(
    row: Matrix, neighbour: Matrix, weights: Floats, terms: Sequence[str], most: int = 6
) -> list[str]:
    """Return the terms that add most to the cosine of two sparse rows (1, terms) of counts."""
    columns, in_row, in_neighbour = np.intersect1d(
        row.indices, neighbour.indices, return_indices=True
    )
    gains = (
        np.square(weights[columns])
        * (1 + np.log(row.data[in_row]))
        * (1 + np.log(neighbour.data[in_neighbour]))
    )
    largest = np.argsort(-gains, kind="stable")[:most]
    return [format_term(terms[columns[index]]) for index in largest if gains[index]]


def count_terms(
    texts: Iterable[str],
    term_settings: list[str],
    vocabulary: list[str] | None = None,
    version: int = TOKENIZER_VERSION,
) -> tuple[Matrix, list[str]]:
    """Return the sparse counts (texts, terms) and the terms, for those values of `model.terms`.

    The terms are those of the `vocabulary`, or without one all that occur, sorted. `version` is
    that of the rules in `io.words`.
    """
    from knnlab.arrays import sparse

    kinds = dict.fromkeys(kind for setting in term_settings for kind in TERM_KINDS[setting])
    tokenizers = [_TOKENIZERS[kind] for kind in kinds]
    column_of: dict[str, int]
    if vocabulary is None:
        column_of = defaultdict(count().__next__)  # A new term gets the next column.
    else:
        column_of = {term: column for column, term in enumerate(vocabulary)}
    columns = array("i")
    row_starts = [0]
    for text in texts:
        for tokenize in tokenizers:
            tokens = tokenize(text, version)
            if vocabulary is None:
                columns.extend(map(column_of.__getitem__, tokens))
            else:
                columns.extend(map(column_of.get, tokens, repeat(_UNKNOWN_TERM)))
        row_starts.append(len(columns))

    indices = np.frombuffer(columns, np.int32)
    terms = list(column_of)
    if vocabulary is None:
        # In the order of appearance, test rows would decide the order of the training rows' terms.
        terms.sort()
        unsorted_columns = np.fromiter(map(column_of.__getitem__, terms), np.int32, len(terms))
        indices = np.argsort(unsorted_columns).astype(np.int32)[indices]
    is_known = indices != _UNKNOWN_TERM
    entries = (is_known.astype(np.float64), indices.clip(0), np.array(row_starts))
    counts = sparse.SparseRows(entries, (len(row_starts) - 1, max(1, len(terms))))
    return sparse.to_sparse_rows(counts), terms
