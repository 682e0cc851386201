"""Cross-validated scores of every candidate, from one search."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from knnlab.knn.candidates import Candidate
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.parts import Parts
from knnlab.knn.scores import SCORES, cross_validated
from knnlab.knn.types import Floats, Ints
from knnlab.knn.voting import Electorate, vote

_WORTH_COMPILING = 3e7  # Cells that `vote` visits in about the time that numba takes to load.


@dataclass(frozen=True)
class Sweep:
    """`mean` and `se` are (scores, outer parts, candidates); NaN where k exceeds the rows."""

    mean: Floats
    se: Floats


def _predictions(
    found: Neighbours, voters: Electorate, candidate: Candidate, ks: list[int], compile_: bool
) -> Iterable[Ints]:
    if not compile_:
        return (vote(found, voters, replace(candidate, k=k)).predicted for k in ks)
    from knnlab.knn.every_k import winners

    return winners(found, voters, candidate, ks)


def score_candidates(
    found: Neighbours, labels: Ints, sizes: Ints, parts: Parts, candidates: list[Candidate]
) -> Floats:
    """(draws, candidates, scores, 2): mean and standard error, for candidates that share a search.

    `sizes` is (parts, classes).
    """
    results = np.full((len(parts.draws), len(candidates), len(SCORES), 2), np.nan)
    smallest = sizes.sum(axis=1).min()
    families: dict[Candidate, list[int]] = {}
    for number, candidate in enumerate(candidates):
        if candidate.k <= smallest:
            families.setdefault(replace(candidate, k=0), []).append(number)
    cells = len(found) * len(candidates) * (found.rows.shape[1] + sizes.shape[1])

    for row, draw in zip(results, parts.draws, strict=True):
        folds, actual = draw.folds[draw.held] - 1, labels[draw.held]
        some = found.span(draw.start, draw.stop)
        voters = Electorate(labels, sizes, folds + draw.first_part)
        for family, numbers in families.items():
            ks = [candidates[number].k for number in numbers]
            predictions = _predictions(some, voters, family, ks, cells > _WORTH_COMPILING)
            for number, predicted in zip(numbers, predictions, strict=True):
                row[number] = cross_validated(actual, predicted, folds)
    return results
