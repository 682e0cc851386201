"""Digests, JSON files that reveal any change to themselves, and atomic writes."""

import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knnlab.errors import KnnlabError

Json = dict[str, Any]
# The version of the format of manifests, models, results and archives. See `docs/results.md`.
FORMAT = 2
KEY_LENGTH = 16  # So few hexadecimal digits keep paths within Windows' limit.
_TEMPORARY_PREFIX = ".tmp-"
_TEMPORARY_RANDOM_BYTES = 6
_TEMPORARY_NAME = re.compile(
    re.escape(_TEMPORARY_PREFIX) + f"[0-9a-f]{{{2 * _TEMPORARY_RANDOM_BYTES}}}"
)
_SEAL_START = b',\n "seal": '
_OBJECT_END = b"\n}\n"


def check_format(number: object, source: object) -> None:
    """Raise an error unless this knnlab can read the format number that it found in `source`."""
    if not isinstance(number, int):
        raise KnnlabError(f"{source} has no format number, so knnlab did not write it.")
    if number > FORMAT:
        raise KnnlabError(
            f"{source} has format {number}, and this knnlab reads up to format {FORMAT}. "
            "Upgrade knnlab to open it."
        )


def sha256(content: bytes) -> str:
    """Return the SHA-256 digest of the bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    """Return the SHA-256 digest of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_key(value: object) -> str:
    """Return a short digest of a JSON value, for use as the name of a file or a folder."""
    return sha256(json.dumps(value, sort_keys=True).encode())[:KEY_LENGTH]


def _format_json(value: object, line_start: str = "\n") -> str:
    """Return a value as JSON text. `line_start` is a line break and the present indentation."""
    item_start = line_start + " "
    if isinstance(value, dict) and value:
        opening, closing = "{}"
        items = [
            f"{_format_json(key)}: {_format_json(item, item_start)}" for key, item in value.items()
        ]
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        opening, closing = "[]"
        items = [_format_json(item, item_start) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return opening + ",".join(item_start + item for item in items) + line_start + closing


def to_json(value: object) -> bytes:
    """Return indented JSON with each list of plain values on one line, as a matrix is written."""
    return (_format_json(value) + "\n").encode()


def _append_seal(body: bytes) -> bytes:
    """Close an unfinished JSON object with a last key, `seal`, that holds the body's digest."""
    return body + _SEAL_START + f'"{sha256(body)}"'.encode() + _OBJECT_END


def seal(value: Json) -> bytes:
    """Return an object as JSON whose last key holds the digest of all the bytes before it."""
    return _append_seal(to_json(value).removesuffix(_OBJECT_END))


def unseal(content: bytes) -> Json | None:
    """Return the object that `seal` wrote, or None if any byte has changed since."""
    body, _, _ = content.rpartition(_SEAL_START)
    if _append_seal(body) != content:
        return None
    value: Json = json.loads(content)
    return value


def name_temporary_sibling(path: Path) -> Path:
    """Return a new temporary path in the same folder, from which a rename is atomic."""
    return path.with_name(_TEMPORARY_PREFIX + secrets.token_hex(_TEMPORARY_RANDOM_BYTES))


def is_temporary(path: Path) -> bool:
    """Return whether a path has a name that `name_temporary_sibling` gives."""
    return _TEMPORARY_NAME.fullmatch(path.name) is not None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose file takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = name_temporary_sibling(path)
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that no reader, and no crash, ever meets half of it."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)
