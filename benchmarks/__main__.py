"""Print the tables of `docs/performance.md`: those that the arguments name, or all of them."""

import platform
import sys
import tempfile
from contextlib import chdir
from importlib import import_module, metadata
from types import ModuleType

from benchmarks.measure import join_cells

GROUPS = [
    *("search", "workflow", "growth", "ingest", "method", "ablation", "datasets", "estimator"),
    *("ways", "accuracy", "learning", "racing", "rare", "text", "encoders", "distances", "series"),
    *("regression", "labels", "targets", "novelty", "conformal"),
    *("coverage", "validation", "power", "target_coverage", "time_coverage"),
]
LIBRARIES = [
    *("numpy", "numba", "pandas", "scikit-learn", "faiss-cpu", "scikit-learn-intelex"),
    *("dtaidistance", "aeon"),
]
DEFAULT_COLUMNS = ["work", "measured", "result"]


def _describe_machine() -> str:
    installed = {
        package.name.replace("_", "-"): package.version for package in metadata.distributions()
    }
    versions = [f"{name} {installed.get(name, 'absent')}" for name in LIBRARIES]
    return ", ".join([platform.platform(), *versions])


def _print_table(group: ModuleType) -> None:
    """Run a group's benchmarks in an empty folder, and print each line as soon as it is known."""
    columns = getattr(group, "COLUMNS", DEFAULT_COLUMNS)
    print(f"\n{group.__doc__}\n")
    print(join_cells(*columns))
    print("|---" * len(columns) + "|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for row in group.make_rows():
            print(row, flush=True)


def main(names: list[str]) -> None:
    """Print the machine's description, and then the tables of the named groups."""
    unknown = [name for name in names if name not in GROUPS]
    if unknown:
        sys.exit(f"Unknown: {', '.join(unknown)}. Use any of {', '.join(GROUPS)}.")
    groups = [import_module(f"benchmarks.{name}") for name in names or GROUPS]
    print(_describe_machine())
    for group in groups:
        _print_table(group)


if __name__ == "__main__":
    main(sys.argv[1:])
