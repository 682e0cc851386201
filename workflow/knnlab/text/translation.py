"""Messages that can be written in another language than English.

A message is a whole English sentence or phrase with named fields, and is its own key in a
catalogue of translations. Only the report activates a catalogue. An earlier step stores a `Message`
with its fields apart, so that a change of language does not run that step again.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from string import Formatter
from typing import Any

ENGLISH = "en"
CONTEXT_SEPARATOR = "\x04"  # As in gettext's own keys.


@dataclass(frozen=True)
class Catalogue:
    """The `translations` into one `language`, by the English message."""

    language: str
    translations: Mapping[str, str]


_NO_TRANSLATIONS = Catalogue(ENGLISH, {})
_active_catalogue = ContextVar("catalogue", default=_NO_TRANSLATIONS)


@contextmanager
def use_catalogue(catalogue: Catalogue) -> Iterator[None]:
    """Translate by that catalogue within the block."""
    token = _active_catalogue.set(catalogue)
    try:
        yield
    finally:
        _active_catalogue.reset(token)


def get_catalogue() -> Catalogue:
    """Return the active catalogue, which for English is empty."""
    return _active_catalogue.get()


def mark(message: str) -> str:
    """Mark a message for the catalogues and return it in English, to be translated when used."""
    return message


def translate(message: str, context: str | None = None) -> str:
    """Return a message in the active language, with any fields left in it.

    A `context` tells apart two uses of the same English words.
    """
    key = message if context is None else context + CONTEXT_SEPARATOR + message
    return get_catalogue().translations.get(key, message)


def fill(template: str, /, **fields: object) -> str:
    """Return the template in the active language, with its named fields filled in."""
    translation = translate(template)
    if translation == template:
        return template.format(**fields)
    formatter = Formatter()
    text = ""
    for literal, name, format_spec, _ in formatter.parse(translation):
        text = _append_with_spacing(text, literal)
        if name is not None:
            value, _ = formatter.get_field(name, (), fields)
            text = _append_with_spacing(text, format(value, format_spec or ""))
    return text


def _append_with_spacing(text: str, piece: str) -> str:
    """Join two texts, with the customary space if a Chinese character meets a Latin one.

    A translator cannot place that space, since a field may hold either script.
    """
    if text and piece:
        latin, chinese = sorted([text[-1], piece[0]])
        is_latin = "!" <= latin <= "\xff" and latin not in "<>"  # Those would be of an HTML tag.
        if is_latin and "\u4e00" <= chinese <= "\u9fff":
            return f"{text} {piece}"
    return text + piece


@dataclass(frozen=True)
class Message:
    """An English `template` and its `fields`, which `str` writes in the active language.

    If there are `items`, the message is a list of them, and the template is their separator.
    """

    template: str
    fields: "dict[str, Message | str | float]" = field(default_factory=dict, hash=False)
    items: "list[Message | str]" = field(default_factory=list, hash=False)

    def __str__(self) -> str:
        if self.items:
            return translate(self.template).join(map(str, self.items))
        return fill(self.template, **self.fields)


Text = Message | str  # A plain string is written as it is.


def compose(template: str, /, **fields: Any) -> Message:
    """Return a message to be written later. A field holds a string, a number or a message."""
    # JSON cannot store NumPy's numbers.
    plain = {name: each.item() if hasattr(each, "item") else each for name, each in fields.items()}
    return Message(template, plain)


def compose_joined(separator: str, items: Iterable[Text]) -> Text:
    """Return the items as one message, with the separator's translation between them."""
    item_list = list(items)
    return Message(separator, items=item_list) if item_list else ""
