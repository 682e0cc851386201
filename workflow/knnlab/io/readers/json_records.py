"""The reader of JSON Lines, and of a JSON array of records."""

import json
from dataclasses import replace
from typing import Any

from knnlab.io.readers import text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Table
from knnlab.limits import check_column_limit, check_limit

_SAMPLED_LINES = 3


def is_json_lines(lines: list[str]) -> bool:
    """Return whether each of a file's first lines is a JSON object."""
    lines = list(filter(str.strip, lines))[:_SAMPLED_LINES]
    if not (lines and all(line.lstrip().startswith('{"') for line in lines)):
        return False
    try:
        return all(isinstance(json.loads(line), dict) for line in lines)
    except ValueError:
        return False


def _parse_values(text: str, request: Request) -> list[Any]:
    """Return the JSON values that follow each other in the text."""
    decoder = json.JSONDecoder()
    values = []
    end = 0
    text = text.rstrip()
    while end < len(text):
        while text[end].isspace():
            end += 1
        try:
            value, end = decoder.raw_decode(text, end)
        except json.JSONDecodeError as error:
            raise request.error(
                f"line {error.lineno} is not valid JSON ({error.msg}). Correct it."
            ) from None
        values.append(value)
    return values


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return a record in which the keys of inner records are joined to theirs by dots."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def read(request: Request) -> Table:
    """Read a file with a record, a list of cells or a document for each row."""
    import pandas as pd  # It is slow to load, and other text files do not need it.

    from knnlab.io.readers.memory import read_frame
    from knnlab.io.series import format_label_lists

    with request.reading_as("JSON"):
        rows = _parse_values(text_file.read_text(request, has_lines=False), request)
        if len(rows) == 1 and isinstance(rows[0], list):
            rows = rows[0]
        elif len(rows) == 1 and request.hints.needs_labels:
            raise request.error(
                "it holds one mapping, as a config does, and not a record for each row. Save the "
                'rows as a list of records, as pandas\' to_json does with orient="records".'
            )
        check_limit("rows", len(rows), str(request.path))
        types = set(map(type, rows))
        if types == {dict}:
            rows = list(map(_flatten, rows))
            check_column_limit(len(set().union(*rows)), str(request.path))
        elif len(types) > 1 or (types == {list} and len(set(map(len, rows))) > 1):
            raise request.error("its rows are not all records, or all lists of one length.")
    # As objects, the cells keep no declared type, so that "5.1" is a number as it is in CSV.
    frame = pd.DataFrame(rows, dtype=object)
    for name, values in frame.items():
        frame[name] = format_label_lists(values)
    table = read_frame(frame, str(request.path))
    return replace(table, is_matrix=False)
