"""The source files that each step's results depend on, and whose digest is part of its key.

They are the step's module, all that it imports from the package at any depth, and the templates
and catalogues of translations beside those.
"""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# Parsing every file would take longer than all the rest of planning. A test checks this against it.
_IMPORT = re.compile(r"\n *from knnlab\.([\w.]+) import (\([^)]*\)|.*)")
_DEFERRED_IMPORT = re.compile(r'defer\(\s*"knnlab\.([\w.]+)"')


@cache
def _index_modules() -> dict[str, Path]:
    """Return the file of each of the package's modules, by a name such as "io.table"."""
    file_of = {}
    for folder, _, names in os.walk(PACKAGE):
        package = Path(folder).relative_to(PACKAGE).parts
        for stem in (name[:-3] for name in names if name.endswith(".py")):
            module = package if stem == "__init__" else (*package, stem)
            file_of[".".join(module)] = Path(folder, f"{stem}.py")
    return file_of


@cache
def find_imported_files(file: Path) -> frozenset[Path]:
    """Return the package's files that a source file imports anywhere, inside functions too."""
    source = "\n" + file.read_text(encoding="utf-8")
    deferred_imports = [(module, "") for module in _DEFERRED_IMPORT.findall(source)]
    modules = []
    for module, imported_names in _IMPORT.findall(source) + deferred_imports:
        # The names that come from a package may be its modules.
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", imported_names))]
    file_of = _index_modules()
    return frozenset(file_of[module] for module in modules if module in file_of)


@cache
def list_source_files(step: str) -> list[Path]:
    """Return a step's source files, templates and catalogues, in the same order on every system."""
    files: set[Path] = set()
    unvisited = [PACKAGE / "pipeline" / "steps" / f"{step}.py"]
    while unvisited:
        file = unvisited.pop()
        if file not in files:
            files.add(file)
            unvisited += find_imported_files(file)
    for folder in {file.parent for file in files}:
        files.update(folder.glob("templates/*.*"), folder.glob("locales/*.po"))
    return sorted(files, key=Path.as_posix)


@cache
def _hash_file(file: Path, size: int, modified_ns: int) -> bytes:
    """Return a source file's digest. Its size and its time only key the cache."""
    # Git may have changed the line ends, which changes no result.
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest()


def digest_sources(step: str) -> str:
    """Return one digest of all the step's source files as they are now."""
    digest = hashlib.sha256()
    for file in list_source_files(step):
        status = file.stat()
        digest.update(_hash_file(file, status.st_size, status.st_mtime_ns))
    return digest.hexdigest()
