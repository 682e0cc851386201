"""Conversion between typed records, which are nested dataclasses, and JSON."""

import json
import types
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")


def dump_record(record: object) -> str:
    """Return a record as JSON text."""
    return json.dumps(record, default=vars)


def encode_record(record: object) -> Any:
    """Return a record as the dicts, lists and scalars of JSON."""
    return json.loads(dump_record(record))


def decode_record(record_type: type[T], value: Any) -> T:
    """Build a record of that type from what `encode_record` returned."""
    record: T = _decode(record_type, value)
    return record


@cache
def _get_field_types(record_type: type) -> dict[str, Any]:
    return get_type_hints(record_type)


def _decode(hint: Any, value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    if isinstance(hint, type) and is_dataclass(hint) and isinstance(value, dict):
        field_types = _get_field_types(hint)
        return hint(**{name: _decode(field_types[name], item) for name, item in value.items()})
    container = get_origin(hint)
    if container in (Union, types.UnionType):  # Only its first member may be nested.
        return _decode(get_args(hint)[0], value)
    if container is list:
        return [_decode(get_args(hint)[0], item) for item in value]
    if container is dict and isinstance(value, dict):
        return {key: _decode(get_args(hint)[1], item) for key, item in value.items()}
    if container is tuple:  # A record's tuples hold items of one type.
        return tuple(_decode(get_args(hint)[0], item) for item in value)
    return value
