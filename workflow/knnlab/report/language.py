"""The language of a report, whose translations are a gettext catalogue in `locales/`."""

from contextlib import AbstractContextManager
from pathlib import Path

from knnlab.text.translation import CONTEXT_SEPARATOR, ENGLISH, Catalogue, use_catalogue

LOCALES = Path(__file__).parent / "locales"


def load_catalogue(language: str) -> Catalogue:
    """Read a language's `.po` file. That is quick enough to need no compiled copy."""
    if language == ENGLISH:
        return Catalogue(ENGLISH, {})
    from babel.messages.pofile import read_po  # An English report is spared this import.

    with (LOCALES / f"{language}.po").open("rb") as file:
        entries = read_po(file)
    translations = {}
    for entry in entries:
        if entry.id and entry.string and not entry.fuzzy:
            prefix = entry.context + CONTEXT_SEPARATOR if entry.context else ""
            translations[f"{prefix}{entry.id}"] = str(entry.string)
    return Catalogue(language, translations)


def use_language(language: str) -> AbstractContextManager[None]:
    """Return a context within which all messages are written in that language."""
    return use_catalogue(load_catalogue(language))
