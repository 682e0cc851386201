"""Splitting text into words, and telling free text from names, codes and categories."""

import re
import unicodedata
from itertools import pairwise

from knnlab.io.spelling import is_date

# Chinese characters and Japanese kana, which are written without blanks.
_UNSPACED = "\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
# This matches either a run of those characters, or a word in any other script.
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_WORD = re.compile(r"\w+")
_LETTER = re.compile(r"[^\W\d_]")
_ASCII_PUNCTUATION = str.maketrans({code: " " for code in range(128) if not _WORD.match(chr(code))})

_MIN_WORDS_OF_PROSE = 3
_SAMPLED_TEXTS = 200
_SAMPLED_CHARACTERS = 2000


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def has_unspaced(text: str) -> bool:
    """Return whether the text has characters of a script that is written without blanks."""
    return _UNSPACED_CHARACTER.search(text) is not None


def find_runs(text: str) -> list[tuple[str, str]]:
    """Split normalized text into pairs (run of an unspaced script, word), of which one is empty."""
    return _RUN.findall(_normalize(text))


def split_words(text: str) -> list[str]:
    """Return the text's runs of letters, digits or _, in lower case.

    A script that is written without blanks gives each character and each adjacent pair of them.
    """
    if text.isascii():
        return text.lower().translate(_ASCII_PUNCTUATION).split()
    text = _normalize(text)
    if not has_unspaced(text):
        return _WORD.findall(text)
    tokens: list[str] = []
    for run, word in _RUN.findall(text):
        if run:
            tokens.extend(run)
            tokens.extend(first + second for first, second in pairwise(run))
        else:
            tokens.append(word)
    return tokens


def is_prose(texts: list[str]) -> bool:
    """Return whether these cells, none of them empty, are mostly distinct and average 3 words."""
    sample = texts[:: max(1, len(texts) // _SAMPLED_TEXTS)]
    n_with_letters = sum(bool(_LETTER.search(text)) and not is_date(text) for text in sample)
    if n_with_letters <= len(sample) / 2:
        return False
    if len(set(texts)) <= len(texts) / 2:
        return False
    n_words = sum(len(split_words(text[:_SAMPLED_CHARACTERS])) for text in sample)
    return n_words >= _MIN_WORDS_OF_PROSE * len(sample)
