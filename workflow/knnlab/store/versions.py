"""The versions of knnlab, Python and the packages that a run rests on."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata

from knnlab import __version__
from knnlab.store.files import Json

# The packages whose versions a run's provenance records.
PACKAGES = (
    "filelock",
    "h5py",
    "jinja2",
    "babel",
    "llvmlite",
    "markupsafe",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "pillow",
    "psutil",
    "pyarrow",
    "pydantic",
    "python-calamine",
    "pyyaml",
    "rich",
    "regex",
    "narwhals",
    "scikit-learn",
    "scipy",
    "snakemake",
    "threadpoolctl",
    "typer",
)


def installed(packages: Iterable[str] = PACKAGES) -> dict[str, str]:
    """Return the versions of knnlab, Python and those of the packages that are installed."""
    versions = {"knnlab": __version__, "python": platform.python_version()}
    for name in packages:
        if name not in versions:
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
    return versions


def recorded(provenance: Json) -> dict[str, dict[str, list[str]]]:
    """Return the steps that used each version of each package, as `result[package][version]`.

    A run may reuse steps that older versions made. The versions and the steps are in the order of
    the provenance, and then comes the report, which alone notes every installed package.
    """
    steps_by_version: dict[str, dict[str, list[str]]] = {}
    report = {"step": "report", "versions": provenance["versions"]}
    for step in [*provenance["steps"], report]:
        for package, version in step["versions"].items():
            step_names = steps_by_version.setdefault(package, {}).setdefault(version, [])
            if step["step"] not in step_names:
                step_names.append(step["step"])
    return dict(sorted(steps_by_version.items()))
