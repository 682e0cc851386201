"""The same for the scores of two classes, with a 15-NN that flags above the base rate."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks import coverage
from benchmarks.coverage import DESIGNS, STUDIES, Method, World
from knnlab.evaluation.summary import BINARY

METHOD = Method((*BINARY, "cost", "log_loss"), 15, cuts=True)
COLUMNS = ["rows", "design", *METHOD.scores]
WORLDS = {
    "600": World(600),
    "300, easy": World(300, gap=3.8),
    "600, a 5% class": World(600, (0.95, 0.05), 2),
    "6,000, a 5% class": World(6000, (0.95, 0.05), 2.5),
    **{name: coverage.WORLDS[name] for name in ("20 sites, a 5% class", "60 patients")},
}


def rows() -> Iterator[str]:
    with ProcessPoolExecutor() as pool:
        for name, world in WORLDS.items():
            for title in ("one split", "10 repeats", "5 folds"):
                study = partial(coverage.study, world, DESIGNS[title], method=METHOD)
                found = np.array(list(pool.map(study, range(STUDIES), chunksize=25)))
                cells = map(coverage.cell, found.transpose(1, 0, 2))
                yield f"| {' | '.join([name, title, *cells])} |"
