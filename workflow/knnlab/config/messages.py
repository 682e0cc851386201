"""The messages for a config that does not fit the schema, each with the cause and the fix."""

import reprlib

from pydantic_core import ErrorDetails

from knnlab.config.schema import KEYS
from knnlab.text.phrases import make_printable, suggest_spelling


def _suggest_keys(key: str) -> str:
    """Return a space and a sentence with the keys that may have been meant, or ""."""
    section, _, name = key.rpartition(".")
    namesakes = [
        other for other in KEYS if other.count(".") <= 1 and other.rpartition(".")[2] == name
    ]
    if namesakes:
        return f" Did you mean {' or '.join(namesakes)}?"
    sibling_names = [
        other.rpartition(".")[2] for other in KEYS if other.rpartition(".")[0] == section
    ]
    if not sibling_names:
        return suggest_spelling(key, KEYS)
    suggestion = suggest_spelling(name, sibling_names, prefix=f"{section}." if section else "")
    return suggestion or f" The keys here are {', '.join(sibling_names)}."


def explain_unknown_key(key: str) -> str:
    """Return the message for a key that the config does not have where it was written."""
    if key in KEYS:  # A dotted key was written on one line of a config file.
        section, _, rest = key.partition(".")
        return f"Write {key} as two lines: '{section}:' and, indented below it, '{rest}: ...'."
    return f"{make_printable(key)} is not a config key.{_suggest_keys(key)}"


def _explain_bad_value(error: ErrorDetails) -> str:
    """Return the end of a sentence that says what a value must be."""
    if error["type"] == "value_error":
        return f"{error['ctx']['error']}."
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace("'", "").replace(" or ", ", ")
        suggestion = suggest_spelling(str(error["input"]), choices.split(", "))
        return f"use one of {choices}.{suggestion}"
    if error["type"] in ("model_type", "dict_type"):
        return "it is a section, whose keys go on indented lines below it."
    # Pydantic writes, say, "Input should be a valid integer, unable to parse string as one".
    requirement = error["msg"].split(", unable")[0]
    return requirement.replace("Input should", "it must").replace("List should", "it must") + "."


def explain_validation_error(error: ErrorDetails) -> str:
    """Return the message for one of the errors that pydantic reports."""
    key = ".".join(str(part) for part in error["loc"] if not isinstance(part, int))
    value = error["input"]
    if error["type"] == "extra_forbidden":
        return explain_unknown_key(key)
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    if error["type"] == "value_error" and isinstance(value, dict) and "." not in key:
        return str(error["ctx"]["error"])  # A rule over several keys names them itself.
    shown_value = "empty" if value is None else make_printable(reprlib.repr(value))
    return f"{key} cannot be {shown_value}: {_explain_bad_value(error)}"
