"""The versions of knnlab, Python and the packages that a run rests on."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata

from knnlab import __version__
from knnlab.store.files import Json

PACKAGES = (
    *("filelock", "h5py", "jinja2", "llvmlite", "markupsafe", "matplotlib", "numba", "numpy"),
    *("pandas", "pillow", "psutil", "pyarrow", "pydantic", "python-calamine", "pyyaml", "rich"),
    *("narwhals", "scikit-learn", "scipy", "snakemake", "threadpoolctl", "typer"),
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
    """For each package, each version that a run's steps used and those steps, the earliest first.

    Steps may be older than the report, which is the only one to note every installed package.
    """
    found: dict[str, dict[str, list[str]]] = {}
    for step in [*provenance["steps"], {"step": "report", "versions": provenance["versions"]}]:
        for package, version in step["versions"].items():
            steps = found.setdefault(package, {}).setdefault(version, [])
            steps += [step["step"]] * (step["step"] not in steps)
    return dict(sorted(found.items()))
