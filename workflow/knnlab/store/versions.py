"""The versions of knnlab, Python and the packages that a run rests on."""

import platform
from contextlib import suppress
from importlib import metadata

from knnlab import __version__

PACKAGES = (
    *("filelock", "h5py", "jinja2", "liac-arff", "llvmlite", "matplotlib", "numba", "numpy"),
    *("pandas", "psutil", "pyarrow", "pydantic", "python-calamine", "pyyaml", "rich", "scipy"),
    *("snakemake", "threadpoolctl", "typer"),
)


def installed() -> dict[str, str]:
    versions = {"knnlab": __version__, "python": platform.python_version()}
    for name in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
