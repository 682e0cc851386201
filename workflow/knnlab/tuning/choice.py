"""From the candidates' scores to a choice: the picks to blend, and their cut-off."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.constants import TOLERANCE
from knnlab.errors import KnnlabError
from knnlab.evaluation.answers import Answers, pooled
from knnlab.evaluation.cutoff import cut
from knnlab.evaluation.scores import SCORES
from knnlab.preprocess.space import Space
from knnlab.tuning.candidates import Candidate, by_space
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.parts import Draw
from knnlab.tuning.selection import choose
from knnlab.tuning.sweep import OutOfFold, judged
from knnlab.voting.blend import blended


@dataclass(frozen=True)
class Choice:
    """The answer is the mean of the `picks`' probabilities. One may be picked more than once."""

    picks: list[Candidate]
    cutoff: float | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Choice":
        return cls([Candidate(**own) for own in values["picks"]], values["cutoff"])

    @property
    def first(self) -> Candidate:
        return self.picks[0]

    @property
    def shares(self) -> dict[Candidate, float]:
        """Each distinct pick's part in the answer."""
        return {pick: self.picks.count(pick) / len(self.picks) for pick in self.picks}


@dataclass(frozen=True)
class Question:
    """Some `draws`, and the candidates' `mean` score and `se` (candidates,) over them."""

    draws: list[Draw]
    mean: Floats
    se: Floats


def _contenders(
    candidates: list[Candidate], asked: Question, criteria: Criteria
) -> list[Candidate]:
    """The first pick, and for a blend each other space's best candidate."""
    if np.isnan(asked.mean).all():
        if criteria.cutoff and not np.isnan(asked.se).all():
            raise criteria.cutoff.unmet(float(np.nanmax(asked.se)))
        raise KnnlabError(
            f"model.editing leaves some part fewer than {candidates[0].k} rows, too few for any "
            "k in model.k. Add a smaller k, such as 1."
        )
    sets = [list(range(len(candidates)))]
    sets += by_space(candidates).values() if criteria.blend > 1 else []
    found: dict[Space, Candidate] = {}
    for numbers in sets:
        if not np.isnan(mean := asked.mean[numbers]).all():
            own = [candidates[i] for i in numbers]
            best = own[choose(own, mean, asked.se[numbers], criteria.by, criteria.rule)]
            found.setdefault(best.space, best)
    return list(found.values())


def _mixed(choice: Choice, answers: dict[Candidate, list[Answers]]) -> list[Answers]:
    """Each draw's answers, before any cut-off."""
    shares = choice.shares
    if len(shares) == 1:
        return answers[choice.first]
    weights, mixed = list(shares.values()), []
    for own in zip(*(answers[pick] for pick in shares), strict=True):
        votes = blended([one.shares for one in own], weights, own[0].predicted)
        mixed.append(Answers(own[0].actual, votes.predicted, votes.probabilities))
    return mixed


def _settle(
    answers: dict[Candidate, list[Answers]], draws: list[Draw], criteria: Criteria
) -> tuple[Choice, list[Answers]]:
    """Picks one at a time (Caruana and others, 2004), starting from the first contender."""

    def merit(picks: list[Candidate]) -> float:
        pairs = zip(_mixed(Choice(picks), answers), draws, strict=True)
        mean = np.mean([judged(own, draw, [criteria.by], criteria)[0, 0] for own, draw in pairs])
        return -np.inf if np.isnan(mean) else SCORES[criteria.by].sign * float(mean)

    contenders = list(answers)
    picks = contenders[:1]
    while len(picks) < criteria.blend and contenders[1:]:
        merits = np.array([merit([*picks, own]) for own in contenders])
        if not np.isfinite(top := merits.max()):
            break
        picks.append(contenders[int(np.argmax(merits >= top - abs(top) * TOLERANCE))])
    mixed, cutoff = _mixed(Choice(picks), answers), None
    if criteria.cutoff and (cutoff := criteria.cutoff.learn(pooled(mixed), criteria.aim)) is None:
        raise criteria.cutoff.unmet(criteria.cutoff.reach(pooled(mixed), criteria.aim))
    return Choice(picks, cutoff), [cut(own, cutoff, criteria.aim) for own in mixed]


def from_scores(candidates: list[Candidate], asked: Question, criteria: Criteria) -> Choice:
    """The choice where it needs no answers: one pick, and no cut-off but a fixed one."""
    cutoff = criteria.cutoff.fixed if criteria.cutoff else None
    return Choice(_contenders(candidates, asked, criteria)[:1], cutoff)


def choices(
    candidates: list[Candidate],
    questions: list[Question],
    criteria: Criteria,
    search: Callable[[Space], OutOfFold],
    detailed: bool = False,
) -> list[tuple[Choice, list[Answers]]]:
    """Each question's choice, with its answers in each draw. Each search is asked for once.

    With `detailed`, the answers have probabilities even if the choice needs none.
    """
    detailed = detailed or criteria.needs_probabilities or criteria.blend > 1
    contenders = [_contenders(candidates, asked, criteria) for asked in questions]
    wanted: dict[Space, dict[tuple[Candidate, int], Draw]] = {}
    for asked, own in zip(questions, contenders, strict=True):
        for pick in own:
            wanted.setdefault(pick.space, {}).update({(pick, d.start): d for d in asked.draws})
    known: dict[tuple[Candidate, int], Answers] = {}
    for space, draws in wanted.items():
        found = search(space)
        for (pick, start), draw in draws.items():
            (known[pick, start],) = found.answers(draw, pick.rule, [pick.k], detailed)
        del found
    return [
        _settle(
            {pick: [known[pick, d.start] for d in asked.draws] for pick in own},
            asked.draws,
            criteria,
        )
        for asked, own in zip(questions, contenders, strict=True)
    ]
