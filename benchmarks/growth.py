"""How the workflow grows, on generated data: each at a size over a tenth of it (one run)."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import THREADS, Settings, join_cells, run_workflow, time_calls
from benchmarks.ways import STUDIES, list_available_studies
from benchmarks.ways_data import write_data
from knnlab import nearest

COLUMNS = ["work", "seconds", "GB"]
BINARY_TABLE_ROWS = [20_000, 200_000]


def _generate(n_rows: int, n_features: int, n_classes: int = 4) -> Settings:
    """Return the settings by which the workflow generates a table of this size."""
    shape = {"per_class": n_rows // n_classes, "classes": n_classes, "features": n_features}
    return {"generate": shape | {"noise": 2}}


def _generate_with_large_k(n_rows: int) -> Settings:
    return _generate(n_rows, n_features=8) | {"model.k": "sqrt"}


def _write_table_of_shops(n_rows: int) -> Settings:
    """Write a table with a category for every ten rows, and return the settings that read it."""
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.randn(n_rows, 8)).add_prefix("x")
    shops = random.randint(n_rows // 10, size=n_rows)
    table["shop"] = [f"s{shop}" for shop in shops]
    table["label"] = np.where(table.x0 + shops % 3 + random.randn(n_rows) > 1, "a", "b")
    table.to_csv("shops.csv", index=False)
    return {"data.path": "shops.csv", "data.categorical": "shop"}


def _write_study(kind: str, n_rows: int) -> Settings:
    """Write the data of one of the studies of `ways`, and return the settings that run it."""
    return STUDIES[kind].settings | {"data.path": write_data(STUDIES[kind].write, n_rows, seed=0)}


# For each case, its larger number of rows, and a function from such a number to the settings.
CASES: dict[str, tuple[int, Callable[[int], Settings]]] = {
    "3 features": (1_000_000, partial(_generate, n_features=3)),
    "16 features": (200_000, partial(_generate, n_features=16)),
    "8 features, `k: sqrt`": (200_000, _generate_with_large_k),
    "16 features, 1,000 classes": (200_000, partial(_generate, n_features=16, n_classes=1000)),
    "8 numbers and a category with a tenth as many values": (50_000, _write_table_of_shops),
}
_STUDIES_OF_TABLES = ["regression", "multilabel", "time order", "conformal"]
ROWS_OF_STUDY = dict.fromkeys(_STUDIES_OF_TABLES, 300_000)
ROWS_OF_STUDY |= {"series": 5000, "encoder": 4000}
CASES |= {
    kind: (n_rows, partial(_write_study, kind))
    for kind, n_rows in ROWS_OF_STUDY.items()
    if kind in list_available_studies()
}


def _format_ratio(numerator: float, denominator: float, digits: int) -> str:
    return f"{numerator:.{digits}f} / {denominator:.{digits}f} = {numerator / denominator:.1f}x"


def _time_binary_table(n_rows: int) -> str:
    """Compare a search of sparse 0/1 rows, whose distances often tie, with one of Gaussian rows."""
    random = np.random.RandomState(0)
    shape = (n_rows + n_rows // 10, 200)
    tables = {"binary": (random.rand(*shape) < 0.02).astype(float), "normal": random.randn(*shape)}
    searches = {
        name: partial(nearest, table[:n_rows], table[n_rows:], 21, threads=THREADS)
        for name, table in tables.items()
    }
    seconds = time_calls(searches)
    work = f"`nearest` on {n_rows:,} x 200 of 0 and 1, 2% ones, over Gaussian rows"
    return join_cells(work, _format_ratio(seconds["binary"], seconds["normal"], digits=3), "")


def make_rows() -> Iterator[str]:
    """Yield the growth of each case's time and memory, and the cost of searching amid ties."""
    for name, (n_rows, make_settings) in CASES.items():
        small = run_workflow(make_settings(n_rows // 10))
        large = run_workflow(make_settings(n_rows))
        time = _format_ratio(large.seconds, small.seconds, digits=1)
        memory = _format_ratio(large.gigabytes, small.gigabytes, digits=2)
        yield join_cells(f"{n_rows:,} rows, {name}", time, memory)
    for n_rows in BINARY_TABLE_ROWS:
        yield _time_binary_table(n_rows)
