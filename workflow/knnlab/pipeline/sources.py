"""The source files that each step's results depend on, and so that are part of its key.

They are the step's module, all that it imports from the package at any depth, and the templates
beside those.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# Parsing every file would take longer than all the rest of planning. A test checks this against it.
_IMPORT = re.compile(r"^ *from knnlab\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_DEFERRED_IMPORT = re.compile(r'defer\(\s*"knnlab\.([\w.]+)"')


@cache
def imported_by(file: Path) -> frozenset[Path]:
    """The package's files that this one imports anywhere, inside functions too."""
    found: set[Path] = set()
    source = file.read_text(encoding="utf-8")
    deferred = [(module, "") for module in _DEFERRED_IMPORT.findall(source)]
    for module, names in _IMPORT.findall(source) + deferred:
        base = PACKAGE.joinpath(*module.split("."))
        places = [base, *(base / name for name in re.findall(r"\w+", names) if base.is_dir())]
        found |= {
            own
            for p in places
            for own in (p.with_suffix(".py"), p / "__init__.py")
            if own.is_file()
        }
    return frozenset(found)


@cache
def files_of(step: str) -> list[Path]:
    """In an order that is the same on every system."""
    found, todo = set[Path](), [PACKAGE / "pipeline" / "steps" / f"{step}.py"]
    while todo:
        if (file := todo.pop()) not in found:
            found.add(file)
            todo += imported_by(file)
    folders = {file.parent / "templates" for file in found}
    return sorted(found.union(*(folder.glob("*.*") for folder in folders)), key=Path.as_posix)


@cache
def _digest(file: Path, size: int, changed: int) -> bytes:
    # Git may have changed the line ends, which changes no result.
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest()


def digest_of(step: str) -> str:
    """Of the step's files as they are now."""
    stats = ((file, file.stat()) for file in files_of(step))
    digests = (_digest(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats)
    return hashlib.sha256(b"".join(digests)).hexdigest()
