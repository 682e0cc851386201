"""Small pieces of wording that messages share."""

import difflib
import io
import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence

from knnlab.text.translation import Message, Text, compose, compose_joined

# The control characters, the line separators, and the characters that reverse the text's direction.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NEEDS_NO_YAML_QUOTES = re.compile(r"\w[\w .-]*")
_MIN_TAIL_WIDTH = 8
_MIN_SPELLING_SIMILARITY = 0.5


def make_printable(text: str) -> str:
    """Return a user's text on one line, with escapes for all that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def escape_unencodable(*streams: object) -> None:
    """Have each stream write an escape, and not fail, for a character that its encoding lacks."""
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def shorten(text: str, width: int = 40) -> str:
    """Return the text in printable form, cut to `width` characters with an ellipsis if need be."""
    text = make_printable(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def _shorten_in_the_middle(texts: list[str], width: int) -> list[str]:
    """Shorten texts that start alike to that start, an ellipsis, and the stretch that differs."""
    head = texts[0][: width // 3]
    first_difference = len(os.path.commonprefix(texts))  # noqa: RUF071
    # The tail starts a little before the difference, or earlier if it would leave room unused.
    start_with_context = first_difference - width // 6
    start_that_fills_width = max(map(len, texts)) - 2 * width // 3
    tail_start = max(len(head) + 1, min(start_with_context, start_that_fills_width))
    tail_width = max(_MIN_TAIL_WIDTH, width - len(head) - 1)
    tails = shorten_distinctly([text[tail_start:] for text in texts], tail_width)
    return [f"{head}…{tail}" for tail in tails]


def shorten_distinctly(texts: Sequence[str], width: int) -> list[str]:
    """Shorten each text to about `width` characters, so that different texts still differ."""
    short_texts = [shorten(text, width) for text in texts]
    indices_by_short_text: dict[str, list[int]] = {}
    for index, short_text in enumerate(short_texts):
        indices_by_short_text.setdefault(short_text, []).append(index)
    for indices in indices_by_short_text.values():
        full_texts = [make_printable(texts[index]) for index in indices]
        if len(set(full_texts)) > 1:
            distinct_texts = _shorten_in_the_middle(full_texts, width)
            for index, distinct_text in zip(indices, distinct_texts, strict=True):
                short_texts[index] = distinct_text
    return short_texts


def quote_cell(cell: str, width: int = 40) -> str:
    """Return a user's cell in «quotes», whose content an archive without data leaves out."""
    return f"«{shorten(cell, width).replace('»', '>')}»"


def _format_yaml_list(items: list[str]) -> str:
    """Return a list of texts as it would be typed in YAML, where one item needs no brackets."""
    if not all(_NEEDS_NO_YAML_QUOTES.fullmatch(item) and item.lower() != "null" for item in items):
        return json.dumps(items, ensure_ascii=False)
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def format_option(key: str, value: object) -> str:
    """Return the option of `knnlab run` that sets a config key, quoted for a shell."""
    if isinstance(value, list):
        value = _format_yaml_list(value)
    return f"--set {shlex.quote(make_printable(f'{key}={value}'))}"


def compose_list(items: Iterable[object], most: int = 8, width: int = 60) -> Text:
    """Return the first `most` items and a count of the rest, as a message to be written later.

    Each item that is not a message itself is cut to `width` characters.
    """
    texts = [item if isinstance(item, Message) else shorten(str(item), width) for item in items]
    shown = compose_joined(", ", texts[:most])
    if len(texts) <= most:
        return shown
    return compose("{names} and {n:,} more", names=shown, n=len(texts) - most)


def format_list(items: Iterable[object], most: int = 8, width: int = 60) -> str:
    """Return the first `most` items, each cut to `width` characters, and a count of the rest."""
    return str(compose_list(items, most, width))


def compose_count(number: int, noun: str) -> Message:
    """Return a number with a regular English noun, as a message to be written later."""
    if number != 1:
        noun += "es" if noun.endswith("s") else "s"
    return compose("{n:,} " + noun, n=number)


def format_count(number: int, noun: str) -> str:
    """Return a number with a regular English noun, as in "1 row" or "1,200 classes"."""
    return str(compose_count(number, noun))


def suggest_spelling(word: str, choices: Iterable[str], prefix: str = "") -> str:
    """Return a space and a question that offers the nearest choice, or "" if none is near.

    The choice is shown after `prefix`, which takes no part in the comparison.
    """
    choice_by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(
        word.casefold(), choice_by_folded, n=1, cutoff=_MIN_SPELLING_SIMILARITY
    )
    if not matches:
        return ""
    return f" Did you mean {prefix}{make_printable(choice_by_folded[matches[0]])}?"
