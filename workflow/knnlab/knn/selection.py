"""Choosing a candidate. `mean` and `se` are (candidates,), with a NaN mean for one that is out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from knnlab.knn.candidates import Candidate
from knnlab.knn.ties import TOLERANCE, at_top
from knnlab.knn.types import Floats


def best(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """The first of the highest, as the candidates come in the order that breaks ties."""
    return int(at_top(np.nan_to_num(mean, nan=-1)).argmax())


def one_se(candidates: list[Candidate], mean: Floats, se: Floats) -> int:
    """The smoothest model that CV cannot tell from the best (Breiman's one-standard-error rule)."""
    top = best(candidates, mean, se)
    close = np.flatnonzero(mean >= mean[top] * (1 - TOLERANCE) - se[top]).tolist()
    return int(
        max(i for i in close if replace(candidates[i], k=candidates[top].k) == candidates[top])
    )


RULES: dict[str, Callable[[list[Candidate], Floats, Floats], int]] = {
    "best": best,
    "one_se": one_se,
}
