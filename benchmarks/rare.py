"""Rare events under `auto`: the mean of five splits, and a large table."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_classification

from benchmarks.measure import SHARED, row, skipped, snakemake
from knnlab import load_study

FILES = {"Default.xlsx": {"data.label": "default"}, "mammography.csv": {}}


def scores() -> Iterator[str]:
    for file, keys in FILES.items():
        if not (SHARED / file).exists():
            yield skipped(file, "../shared/data")
            continue
        settings = keys | {"name": "rare", "data.path": str(SHARED / file), "model.preset": "auto"}
        settings |= {"split.repeats": 5, "rivals": ["logistic", "forest"]}
        for number, score in enumerate(("roc_auc", "average_precision")):
            # The second run chooses as the first did, and only judges by another score.
            snakemake(settings | {"select.score": score}, fresh=not number)
            found = load_study("results/rare").summary
            others = ", ".join(
                f"{name} {own['score']:.3f}" for name, own in found["rivals"].items()
            )
            yield f"| `{file}`, {score} | {others} | {found['test']['score']['value']:.3f} |"


def large() -> Iterator[str]:
    x, y = make_classification(
        285_000, 30, n_informative=10, weights=[0.9983], flip_y=0, random_state=0
    )
    np.savez("large.npz", X=x, y=y)
    auto, plain = (
        snakemake({"data.path": "large.npz", "model.preset": p}) for p in ("auto", "textbook")
    )
    measured = (
        f"{auto.seconds:.0f} s over the default run's {plain.seconds:.0f} s; "
        f"{auto.gigabytes:.2f} GB (one run)"
    )
    yield row("285,000 x 30, 0.17% positive", measured, auto.seconds / plain.seconds, "x")


def rows() -> Iterator[str]:
    yield from scores()
    yield from large()
