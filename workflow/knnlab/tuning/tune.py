"""Cross-validation in memory. The workflow's steps make the same calls, and save between them."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.errors import KnnlabError
from knnlab.preprocess.space import Space
from knnlab.search.engine import SearchOptions
from knnlab.tuning.candidates import Candidate, by_space
from knnlab.tuning.choice import Choice, Question, choices, from_scores
from knnlab.tuning.classifier import prepare
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.held_out import PartSearch, class_sizes
from knnlab.tuning.part_maps import Maps, fit_maps
from knnlab.tuning.part_scalers import LabelledRows, fit_scalers
from knnlab.tuning.parts import Parts
from knnlab.tuning.sweep import OutOfFold, over_draws
from knnlab.voting.vote import depth_for


def cross_validate(
    data: LabelledRows, parts: Parts, candidates: list[Candidate], criteria: Criteria, threads: int
) -> tuple[Floats, Floats, dict[Space, OutOfFold]]:
    """Each candidate's mean score and its standard error, as in a `Sweep`, and the searches.

    Those are kept only if a blend or a cut-off will need them.
    """
    results, sizes = np.empty((len(candidates), 2)), parts.sizes(data.duplicate_ids)
    options, spaces = SearchOptions(threads, sizes["searches"]), by_space(candidates)
    depth = min(max(depth_for(own.k, own.rule) for own in candidates), sizes["largest"])
    scalers = {
        name: fit_scalers(data, parts, name, threads) for name in {own.method for own in spaces}
    }
    maps, searches = dict[tuple[str, str], Maps](), {}
    for space, numbers in spaces.items():
        scaler, key = scalers[space.method], (space.method, space.transform)
        if space.transform != "none" and key not in maps:
            wanted = [own.dimensions for own in spaces if (own.method, own.transform) == key]
            maps[key] = fit_maps(data, parts, scaler, space.transform, wanted, threads)
        search = PartSearch(data, parts, space, scaler, options, maps.get(key))
        kept = search.edit()
        found = search.neighbours(kept, depth, range(sizes["held"]))
        held_out = OutOfFold(
            found, class_sizes(data.labels, data.classes, parts, kept), data.labels
        )
        scores = held_out.scores(parts, [candidates[i] for i in numbers], [criteria.by], criteria)
        results[numbers] = np.transpose(over_draws(scores[:, :, 0, 0], scores[:, :, 0, 1]))
        if criteria.blend > 1 or criteria.cutoff:
            searches[space] = held_out
    return results[:, 0], results[:, 1], searches


@dataclass(frozen=True)
class Tuned:
    """The `choice`, and the `candidates`' scores. Without cross-validation those are NaN."""

    candidates: list[Candidate]
    mean: Floats
    se: Floats
    criteria: Criteria
    choice: Choice


def tune(
    data: LabelledRows,
    parts: Parts | None,
    candidates: list[Candidate],
    criteria: Criteria,
    threads: int,
) -> Tuned:
    """Without `parts`, the first candidate is taken."""
    if parts is None:
        mean, se = np.full((2, len(candidates)), np.nan)
        cutoff = criteria.cutoff.fixed if criteria.cutoff else None
        if criteria.cutoff and cutoff is None:
            raise KnnlabError("There are too few rows to learn a cut-off. Give it as a number.")
        return Tuned(candidates, mean, se, criteria, Choice(candidates[:1], cutoff))
    mean, se, searches = cross_validate(data, parts, candidates, criteria, threads)
    for space, numbers in by_space(candidates).items():
        if space.editing != "none":
            kept = len(prepare(data, space, SearchOptions(threads))[1])
            too_large = [number for number in numbers if candidates[number].k > kept]
            mean[too_large] = se[too_large] = np.nan
    asked = Question(parts.draws, mean, se)
    if not searches:
        return Tuned(candidates, mean, se, criteria, from_scores(candidates, asked, criteria))
    ((choice, _),) = choices(candidates, [asked], criteria, searches.__getitem__)
    return Tuned(candidates, mean, se, criteria, choice)
