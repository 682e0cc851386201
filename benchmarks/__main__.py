"""Prints the tables of `docs/performance.md`. Arguments pick some of the groups."""

import platform
import sys
import tempfile
from contextlib import chdir
from importlib import import_module, metadata

GROUPS = [
    *("search", "workflow", "growth", "ingest", "method", "ablation", "datasets", "estimator"),
    *("ways", "accuracy", "learning", "rare", "text"),
    *("coverage", "validation", "power"),
]
PEERS = ["numpy", "numba", "pandas", "scikit-learn", "faiss-cpu", "scikit-learn-intelex"]


def main(groups: list[str]) -> None:
    if unknown := set(groups) - set(GROUPS):
        sys.exit(f"Unknown: {', '.join(unknown)}. Use any of {', '.join(GROUPS)}.")
    modules = [import_module(f"benchmarks.{group}") for group in groups or GROUPS]
    installed = {
        package.name.replace("_", "-"): package.version for package in metadata.distributions()
    }
    print(
        platform.platform(),
        *(f"{name} {installed.get(name, 'absent')}" for name in PEERS),
        sep=", ",
    )
    for module in modules:
        columns = getattr(module, "COLUMNS", ["work", "measured", "result"])
        print(f"\n{module.__doc__}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for row in module.rows():
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
