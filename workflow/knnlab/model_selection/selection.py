"""Selecting a model from the candidates' CV scores: an ensemble's members, and their cut-off."""

import math
from dataclasses import dataclass

import numpy as np

from knnlab.backend.choice import Backend
from knnlab.constants import TOLERANCE
from knnlab.errors import KnnlabError
from knnlab.evaluation.predictions import Predictions, concatenate_predictions
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, SelectionSettings
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.model_selection.candidate_scores import (
    CVScores,
    apply_cutoff,
    predict_repeat,
    score_repeat,
)
from knnlab.model_selection.split_search import GetNeighbours
from knnlab.model_selection.splits import Repeat
from knnlab.targets.target import Target, UnmetConstraint

# For each candidate, its out-of-fold predictions in each CV repeat.
_PredictionsOfCandidates = dict[Candidate, list[Predictions]]


@dataclass(frozen=True)
class ScoredRepeats:
    """Some CV `repeats`, and the candidates' mean `scores` (candidates,) over them."""

    repeats: list[Repeat]
    scores: CVScores


@dataclass(frozen=True)
class ValidatedModel:
    """A selected `model`, and its out-of-fold `predictions` in each CV repeat."""

    model: SelectedModel
    predictions: list[Predictions]


def select_without_predictions(
    candidates: list[Candidate], scores: CVScores, selection: SelectionSettings
) -> SelectedModel:
    """Select the best single candidate, where there is no ensemble and no cut-off to tune."""
    best = _shortlist(candidates, scores, selection)[0]
    return SelectedModel([best], selection.cutoff.fixed if selection.cutoff else None)


def select_models(
    candidates: list[Candidate],
    scored: list[ScoredRepeats],
    selection: SelectionSettings,
    target: Target,
    get_neighbours: GetNeighbours,
    backend: Backend,
    with_probabilities: bool = False,
) -> list[ValidatedModel]:
    """Select a model from each of several sets of CV repeats.

    The neighbours under each distance are asked for once. With `with_probabilities`, the returned
    predictions have probabilities even if the selection needs none.
    """
    with_probabilities = with_probabilities or selection.needs_probabilities or selection.blend > 1
    shortlists = [_shortlist(candidates, repeat_set.scores, selection) for repeat_set in scored]

    # A repeat is identified by the number of its first split.
    wanted: dict[DistanceSpec, dict[tuple[Candidate, int], Repeat]] = {}
    for repeat_set, shortlist in zip(scored, shortlists, strict=True):
        for candidate in shortlist:
            of_distance = wanted.setdefault(candidate.distance, {})
            of_distance |= {
                (candidate, repeat.first_split): repeat for repeat in repeat_set.repeats
            }
    predictions: dict[tuple[Candidate, int], Predictions] = {}
    for distance, repeats in wanted.items():
        neighbours = get_neighbours(distance)
        for (candidate, first_split), repeat in repeats.items():
            for _, _, of_repeat in predict_repeat(
                neighbours, repeat, [candidate.vote], [candidate.k], with_probabilities, backend
            ):
                predictions[candidate, first_split] = of_repeat
        del neighbours  # They can be large, and the next are about to be loaded.

    validated = []
    for repeat_set, shortlist in zip(scored, shortlists, strict=True):
        of_shortlist = {
            candidate: [predictions[candidate, repeat.first_split] for repeat in repeat_set.repeats]
            for candidate in shortlist
        }
        members = _select_members(of_shortlist, repeat_set.repeats, selection, target)
        validated.append(_tune_cutoff(members, of_shortlist, selection, target))
    return validated


def _shortlist(
    candidates: list[Candidate], scores: CVScores, selection: SelectionSettings
) -> list[Candidate]:
    """Return the best candidate, and for an ensemble the best of each distance and estimate."""
    if np.isnan(scores.mean).all():
        if selection.cutoff and not np.isnan(scores.best_rate).all():
            raise _make_unmet_error(selection.cutoff, float(np.nanmax(scores.best_rate)))
        raise KnnlabError(
            f"model.editing leaves some split fewer than {candidates[0].k} rows, too few for any "
            "k in model.k. Add a smaller k, such as 1."
        )
    subsets = [list(range(len(candidates)))]
    if selection.blend > 1:
        by_family: dict[object, list[int]] = {}
        for position, candidate in enumerate(candidates):
            by_family.setdefault(candidate.family, []).append(position)
        subsets += by_family.values()
    choose = SELECTION_RULES[selection.rule].choose
    best_of_family: dict[object, Candidate] = {}
    for positions in subsets:
        merit = SCORES[selection.by].sign * scores.mean[positions]
        if not np.isnan(merit).all():
            subset = [candidates[position] for position in positions]
            best = subset[choose(subset, merit, scores.se[positions])]
            best_of_family.setdefault(best.family, best)
    # An ensemble keeps to the best candidate's encoder, so that predicting needs only that one.
    shortlist = list(best_of_family.values())
    return [each for each in shortlist if each.distance.encoder == shortlist[0].distance.encoder]


def _select_members(
    predictions: _PredictionsOfCandidates,
    repeats: list[Repeat],
    selection: SelectionSettings,
    target: Target,
) -> list[Candidate]:
    """Start from the first candidate, and add the member that helps most until there are enough.

    This is ensemble selection with replacement (Caruana and others, 2004).
    """

    def measure_merit(members: list[Candidate]) -> float:
        averaged = _average_members(members, predictions, target)
        scores = [
            score_repeat(target, of_repeat, repeat, [selection.by], selection).mean[0]
            for of_repeat, repeat in zip(averaged, repeats, strict=True)
        ]
        mean = float(np.mean(scores))
        return -math.inf if math.isnan(mean) else SCORES[selection.by].sign * mean

    shortlist = list(predictions)
    members = shortlist[:1]
    while len(members) < selection.blend and len(shortlist) > 1:
        merits = np.array([measure_merit([*members, candidate]) for candidate in shortlist])
        top = merits.max()
        if not np.isfinite(top):
            break
        members.append(shortlist[int(np.argmax(merits >= top - abs(top) * TOLERANCE))])
    return members


def _average_members(
    members: list[Candidate], predictions: _PredictionsOfCandidates, target: Target
) -> list[Predictions]:
    """Return an ensemble's predictions in each repeat, before any cut-off."""
    weights = SelectedModel(members).weights
    if len(weights) == 1:
        return predictions[members[0]]
    averaged = []
    for of_members in zip(*(predictions[member] for member in weights), strict=True):
        votes = target.average(of_members, list(weights.values()))
        averaged.append(Predictions(of_members[0].y_true, votes.y_pred, votes.probabilities))
    return averaged


def _tune_cutoff(
    members: list[Candidate],
    predictions: _PredictionsOfCandidates,
    selection: SelectionSettings,
    target: Target,
) -> ValidatedModel:
    """Give an ensemble its cut-off, if it is to have one, from all the repeats together."""
    averaged = _average_members(members, predictions, target)
    if selection.cutoff is None:
        return ValidatedModel(SelectedModel(members), averaged)
    cutoff = target.tune_cutoff(
        concatenate_predictions(averaged), selection.cutoff, selection.options
    )
    if isinstance(cutoff, UnmetConstraint):
        raise _make_unmet_error(selection.cutoff, cutoff.best_rate)
    decided = [apply_cutoff(target, of_repeat, cutoff, selection) for of_repeat in averaged]
    return ValidatedModel(SelectedModel(members, cutoff), decided)


def _make_unmet_error(rule: CutoffRule, best_rate: float) -> KnnlabError:
    rounded_down = math.floor(best_rate * 1000) / 1000
    return KnnlabError(
        f"select.cutoff requires a {rule.constrained_rate} of {rule.minimum:g}, but unless every "
        f"row or none is predicted positive, cross-validation reaches at most {rounded_down:g}. "
        "Lower the minimum. A larger k in model.k gives finer probabilities, and may help."
    )
