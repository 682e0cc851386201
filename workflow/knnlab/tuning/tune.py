"""Cross-validation in memory. The workflow's steps make the same calls, and save between them."""

import numpy as np

from knnlab.common.types import Floats
from knnlab.search.engine import SearchOptions
from knnlab.tuning.candidates import Candidate, by_space
from knnlab.tuning.held_out import PartSearch, class_sizes
from knnlab.tuning.part_scalers import LabelledRows, fit_scalers
from knnlab.tuning.parts import Parts
from knnlab.tuning.sweep import OutOfFold
from knnlab.voting.vote import depth_for


def cross_validate(
    data: LabelledRows, parts: Parts, candidates: list[Candidate], score: str, threads: int
) -> tuple[Floats, Floats]:
    """Each candidate's mean score and its standard error, with one search for each space and part.

    Both are NaN for a k that exceeds the rows that editing leaves some part.
    """
    results, sizes = np.empty((len(candidates), 2)), parts.sizes(data.twins)
    options = SearchOptions(threads, sizes["searches"])
    depth = min(max(depth_for(own.k, own.rule) for own in candidates), sizes["largest"])
    scalers = {name: fit_scalers(data, parts, name) for name in {c.scaling for c in candidates}}
    for space, numbers in by_space(candidates).items():
        search = PartSearch(data, parts, space, scalers[space.scaling], options)
        kept = search.edit()
        found = search.neighbours(kept, depth, range(sizes["held"]))
        held_out = OutOfFold(
            found, class_sizes(data.labels, data.classes, parts, kept), data.labels
        )
        scores = held_out.scores(parts, [candidates[i] for i in numbers], [score])
        results[numbers] = scores.mean(axis=0)[:, 0]
    return results[:, 0], results[:, 1]
