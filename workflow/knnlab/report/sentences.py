"""Filling in the sentences that users read.

Each is written whole, with named fields, so that it can be translated without reordering code. A
field holds a name, a number, a list, or a phrase that stands alone.
"""


def translate(message: str) -> str:
    """Return a message with any fields left in it, for something else to fill in."""
    return message


def fill(template: str, /, **fields: object) -> str:
    """Return the template with its named fields filled in."""
    return template.format(**fields)


def fill_plural(singular: str, plural: str, n: int, /, **fields: object) -> str:
    """Fill in the template that suits the number, which either may show as the field `n`."""
    return fill(singular if n == 1 else plural, n=n, **fields)


def join_with_and(items: list[str]) -> str:
    """Return a few items as one phrase that names them all."""
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 2 else items)


def join_with_or(items: list[str]) -> str:
    """Return a few alternatives as one phrase."""
    return " or ".join(items)
