"""Small pieces of wording that messages share."""

import difflib
import io
import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def make_printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], text)


def escape_unencodable(*streams: object) -> None:
    """Have a terminal show an escape, not fail, for a character that its encoding lacks."""
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def shorten(text: str, width: int = 40) -> str:
    text = make_printable(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def shorten_distinctly(texts: Sequence[str], width: int) -> list[str]:
    """Each within about that width. Where cutting their ends makes some alike, they keep the
    stretch in which they differ.
    """
    found, alike = [shorten(text, width) for text in texts], dict[str, list[int]]()
    for place, text in enumerate(found):
        alike.setdefault(text, []).append(place)
    for places in alike.values():
        own = [make_printable(texts[place]) for place in places]
        if len(set(own)) > 1:
            head, shared = own[0][: width // 3], len(os.path.commonprefix(own))  # noqa: RUF071
            start = max(
                len(head) + 1, min(shared - width // 6, max(map(len, own)) - 2 * width // 3)
            )
            tails = shorten_distinctly(
                [text[start:] for text in own], max(8, width - len(head) - 1)
            )
            for place, tail in zip(places, tails, strict=True):
                found[place] = f"{head}…{tail}"
    return found


def quote_cell(cell: str, width: int = 40) -> str:
    """A user's cell in a finding. An archive without data removes what stands in these marks."""
    return f"«{shorten(cell, width).replace('»', '>')}»"


def format_option(key: str, value: object) -> str:
    """What to add to `knnlab run` to set that key, quoted for a shell."""
    if isinstance(value, list):
        plain = all(re.fullmatch(r"\w[\w .-]*", item) and item.lower() != "null" for item in value)
        listed = f"[{', '.join(value)}]" if plain else json.dumps(value, ensure_ascii=False)
        value = value[0] if plain and len(value) == 1 else listed
    return f"--set {shlex.quote(make_printable(f'{key}={value}'))}"


def format_list(items: Iterable[object], most: int = 8, width: int = 60) -> str:
    """The first few items, and a count of the rest."""
    texts = [shorten(str(item), width) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def format_count(number: int, noun: str) -> str:
    plural = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{plural}"


def suggest_spelling(word: str, choices: Iterable[str]) -> str:
    """A question that offers the nearest spelling, or nothing if none is near."""
    by_fold = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), by_fold, n=1, cutoff=0.5)
    return f" Did you mean {make_printable(by_fold[near[0]])}?" if near else ""
