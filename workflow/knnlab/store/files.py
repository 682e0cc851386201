"""Digests, JSON that shows any change to itself, and writes that are whole or absent."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from knnlab.errors import KnnlabError

Json = dict[str, Any]
TEMPORARY = ".tmp-"
FORMAT = 2  # Of manifests, models, results and archives; `docs/results.md` defines them.


def check_format(number: object, what: object) -> None:
    if not isinstance(number, int):
        raise KnnlabError(f"{what} has no format number, so knnlab did not write it.")
    if number > FORMAT:
        raise KnnlabError(
            f"{what} has format {number}, and this knnlab reads up to format {FORMAT}. "
            "Upgrade knnlab to open it."
        )


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def key_of(value: object) -> str:
    """A short name for a JSON value. 64 bits keep paths within Windows' limit."""
    return sha256(json.dumps(value, sort_keys=True).encode())[:16]


def _indented(value: object, margin: str) -> str:
    inner = margin + " "
    if isinstance(value, dict) and value:
        items = (f"{_indented(key, '')}: {_indented(item, inner)}" for key, item in value.items())
        return f"{{{inner}{f',{inner}'.join(items)}{margin}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return f"[{inner}{f',{inner}'.join(_indented(item, inner) for item in value)}{margin}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def to_json(value: object) -> bytes:
    """Indented, with each list of plain values on one line, so that a matrix looks like one."""
    return (_indented(value, "\n") + "\n").encode()


def _sealed(body: bytes) -> bytes:
    return body + f',\n "seal": "{sha256(body)}"\n}}\n'.encode()


def seal(value: Json) -> bytes:
    """JSON whose last key is the digest of the bytes before it, for files that vouch for others."""
    return _sealed(to_json(value).removesuffix(b"\n}\n"))


def unseal(content: bytes) -> Json | None:
    """What was sealed, or None if any byte has changed."""
    if _sealed(content.rpartition(b',\n "seal": ')[0]) != content:
        return None
    value: Json = json.loads(content)
    return value


def temporary_beside(path: Path) -> Path:
    return path.with_name(TEMPORARY + secrets.token_hex(6))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_beside(path)
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
