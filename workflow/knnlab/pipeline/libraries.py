"""The libraries that each step's results depend on, and whose versions are part of its key.

They are those that the step's source files import anywhere, inside functions too, and all that
those require in turn. Versions come from the installed metadata, so no library is imported.
"""

import os
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from knnlab.pipeline import sources

# Parsing every file would take longer than all the rest of planning. A test checks this against it.
_IMPORT = re.compile(r"\n *(?:from (?=[\w.]+ import )|import )(\w+)")
# The libraries that are installed under another name than the one that they are imported by.
# `metadata.packages_distributions` takes too long to find them. A test checks this against it.
_DISTRIBUTION_OF_MODULE = {"PIL": "pillow", "sklearn": "scikit-learn", "yaml": "pyyaml"}
_REQUIRED_NAME = re.compile(r"[\w.-]+")
_FOR_AN_EXTRA = re.compile(r";.*\bextra\b")


def _normalize_name(name: str) -> str:
    """Return the canonical spelling of a distribution's name, as PEP 503 defines it."""
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def find_imported_libraries(file: Path) -> frozenset[str]:
    """Return the distributions that a source file imports anywhere, installed or not."""
    modules = set(_IMPORT.findall("\n" + file.read_text(encoding="utf-8")))
    modules -= {"knnlab", *sys.stdlib_module_names}
    return frozenset(_normalize_name(_DISTRIBUTION_OF_MODULE.get(name, name)) for name in modules)


@cache
def _read_metadata(name: str, folder_times: tuple[int, ...]) -> tuple[str, list[str]] | None:
    """Return a distribution's version and the names that it requires, or None if it is absent.

    `folder_times` only keys the cache. Installing a library changes the time of its folder on
    `sys.path`, so a long-lived process, such as a notebook's, notices an upgrade.
    """
    try:
        fields = metadata.metadata(
            name
        )  # Each use of a distribution's version would parse it anew.
    except metadata.PackageNotFoundError:
        return None
    required_names = [
        _normalize_name(_REQUIRED_NAME.findall(requirement)[0])
        for requirement in fields.get_all("Requires-Dist") or []
        if not _FOR_AN_EXTRA.search(requirement)
    ]
    return fields["Version"], required_names


def find_versions(step: str) -> dict[str, str]:
    """Return the installed version of each of the step's libraries, and Python's minor version.

    Python's patch release is left out, because the nodes of one cluster may differ in it.
    """
    folder_times = tuple(os.stat(entry).st_mtime_ns for entry in sys.path if os.path.isdir(entry))
    versions = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    pending: set[str] = set()
    for file in sources.list_source_files(step):
        if file.suffix == ".py":
            pending |= find_imported_libraries(file)
    while pending:
        name = pending.pop()
        installed = _read_metadata(name, folder_times)
        if installed is not None:
            version, required_names = installed
            versions[name] = version
            pending |= set(required_names) - versions.keys()
    return dict(sorted(versions.items()))
