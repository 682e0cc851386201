"""Splitting text into words.

A model keeps the version of the rules that it was fitted with. Version 1 knows letters, digits and
Chinese and Japanese. Version 2 adds combining marks, emoji, and Thai, Lao, Khmer and Burmese.
"""

import re
import unicodedata
from itertools import pairwise

import regex

TOKENIZER_VERSION = 2

# Chinese characters and Japanese kana, which are written without blanks.
_CJK = "\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_CJK_CHARACTER = re.compile(f"[{_CJK}]")
# This matches either a run of those characters, or a word in any other script.
_PLAIN_RUN = re.compile(rf"([{_CJK}]+)|([^\W{_CJK}]+)")
_WORD = re.compile(r"\w+")
_ASCII_PUNCTUATION = str.maketrans({code: " " for code in range(128) if not _WORD.match(chr(code))})

_SOUTHEAST_ASIAN = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_UNSPACED = rf"[{_CJK}{_SOUTHEAST_ASIAN}]"
_SPACED = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED}]"
_EMOJI_START = r"[\p{Extended_Pictographic}\p{Regional_Indicator}]"
# Variation selectors and soft hyphens change only how text is drawn, and so does a joiner unless it
# makes one emoji of two.
_INVISIBLE = regex.compile(rf"[\ufe00-\ufe0f\xad\u200c]|\u200d(?!{_EMOJI_START})", regex.V1)
# This is `_PLAIN_RUN` with combining marks, and with each emoji as a word.
_FULL_RUN = regex.compile(
    rf"((?:{_UNSPACED}\p{{M}}*)+)|({_SPACED}[{_SPACED}\p{{M}}]*|(?={_EMOJI_START})\X)", regex.V1
)
# Text without any of these gives the same words under both patterns, and the plain one is quicker.
_BEYOND_PLAIN = regex.compile(
    rf"[\p{{M}}\xad\u200c\u200d{_EMOJI_START}{_SOUTHEAST_ASIAN}]", regex.V1
)
_UNSPACED_CHARACTER = regex.compile(_UNSPACED, regex.V1)
_CHARACTER_WITH_MARKS = regex.compile(r".\p{M}*")


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _is_plain(normalized: str, version: int) -> bool:
    return version == 1 or normalized.isascii() or not _BEYOND_PLAIN.search(normalized)


def _find_full_runs(normalized: str) -> list[tuple[str, str]]:
    return _FULL_RUN.findall(_INVISIBLE.sub("", normalized))


def has_unspaced(text: str) -> bool:
    """Return whether the text has characters of a script that is written without blanks."""
    return _UNSPACED_CHARACTER.search(text) is not None


def find_runs(text: str, version: int = TOKENIZER_VERSION) -> list[tuple[str, str]]:
    """Split normalized text into pairs (run of an unspaced script, word), of which one is empty."""
    text = _normalize(text)
    return _PLAIN_RUN.findall(text) if _is_plain(text, version) else _find_full_runs(text)


def split_words(text: str, version: int = TOKENIZER_VERSION) -> list[str]:
    """Return the text's emoji, and its runs of letters, marks, digits or _, in lower case.

    A script that is written without blanks gives each character and each adjacent pair of them.
    """
    if text.isascii():
        return text.lower().translate(_ASCII_PUNCTUATION).split()
    text = _normalize(text)
    is_plain = _is_plain(text, version)
    if is_plain and not _CJK_CHARACTER.search(text):
        return _WORD.findall(text)
    tokens: list[str] = []
    for run, word in _PLAIN_RUN.findall(text) if is_plain else _find_full_runs(text):
        if run:
            characters = run if is_plain else _CHARACTER_WITH_MARKS.findall(run)
            tokens.extend(characters)
            tokens.extend(first + second for first, second in pairwise(characters))
        else:
            tokens.append(word)
    return tokens
