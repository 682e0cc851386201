"""Filling in and joining the sentences that users read, in the report's language.

Each is written whole, with named fields, so that it can be translated without reordering code. A
field holds a name, a number, a list, or a phrase that stands alone. `make messages` finds a message
that is given to one of these functions, or assigned to a variable named `template`, or `mark`ed.
"""

from collections.abc import Iterable
from functools import reduce

from knnlab.text.translation import fill, mark, translate

__all__ = [
    "fill",
    "fill_plural",
    "join_clauses",
    "join_items",
    "join_phrases",
    "join_sentences",
    "join_with_and",
    "join_with_or",
    "mark",
    "translate",
]


def fill_plural(singular: str, plural: str, n: int, /, **fields: object) -> str:
    """Fill in the template that suits the number, which either may show as the field `n`.

    The two are separate messages, since they may differ in more than grammar.
    """
    return fill(singular if n == 1 else plural, n=n, **fields)


def join_items(items: Iterable[str]) -> str:
    """Return names or numbers as a list, for which Chinese has a comma of its own."""
    return translate(", ").join(items)


def join_phrases(phrases: Iterable[str]) -> str:
    """Return the phrases with commas between them."""
    return translate(", ", "between phrases").join(phrases)


def join_clauses(clauses: Iterable[str]) -> str:
    """Return the clauses with semicolons between them."""
    return translate("; ").join(clauses)


def join_sentences(sentences: Iterable[str]) -> str:
    """Return the sentences as a paragraph. A Chinese full stop has its own space after it."""
    spaced = (text if text.endswith("。") else f"{text} " for text in sentences)
    return "".join(spaced).removesuffix(" ")


def join_with_and(items: list[str]) -> str:
    """Return a few items as one phrase that names them all."""
    if len(items) < 2:
        return "".join(items)
    return fill("{others} and {last}", others=join_items(items[:-1]), last=items[-1])


def join_with_or(items: list[str]) -> str:
    """Return one or more alternatives as one phrase."""
    return reduce(lambda others, last: fill("{others} or {last}", others=others, last=last), items)
