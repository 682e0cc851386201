"""Cross-validated scores of every candidate that shares a search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.answers import Answers, pooled
from knnlab.evaluation.cutoff import cut
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.scoring import cross_validated
from knnlab.search.neighbours import Neighbours
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.parts import Draw, Parts
from knnlab.voting.vote import Rule, TrainingLabels, tallied

_MOST_BYTES = 2**26  # Of answers at a time.


@dataclass(frozen=True)
class Sweep:
    """`mean` and `se` are (outer parts, candidates), after an axis of scores if there are several.

    Both are NaN where k exceeds the rows. Where a demand is unmet the mean is NaN, and `se` holds
    the most of the demanded rate that can be had.
    """

    mean: Floats
    se: Floats


@dataclass(frozen=True)
class FoldScores:
    """`scores` (inner parts,): in each, that of its outer part's choice."""

    scores: Floats


def over_draws(mean: Floats, se: Floats) -> tuple[Floats, Floats]:
    """Averaged along the first axis. Of a demand that some draw leaves unmet, the least counts."""
    unmet = np.isnan(mean)
    least = np.where(unmet, se, np.inf).min(axis=0)
    return mean.mean(axis=0), np.where(unmet.any(axis=0), least, se.mean(axis=0))


def judged(answers: Answers, draw: Draw, names: list[str], criteria: Criteria) -> Floats:
    """(scores, 2): the mean and standard error of a draw's answers, at their own cut-off."""
    rule, aim = criteria.cutoff, criteria.aim
    if rule and (rule.demanded or not SCORES[criteria.by].needs_probabilities):
        if (cutoff := rule.learn(answers, aim)) is None:
            return np.tile([np.nan, rule.reach(answers, aim)], (len(names), 1))
        answers = cut(answers, cutoff, aim)
    return cross_validated(names, draw.held_folds, answers, aim)


@dataclass(frozen=True)
class OutOfFold:
    """What one search `found` for the held-out rows of some parts, with class `sizes` for each.

    `labels` are the rows' true ones.
    """

    found: Neighbours
    sizes: Ints
    labels: Ints

    def answers(self, draw: Draw, rule: Rule, ks: list[int], detailed: bool) -> Iterator[Answers]:
        """The held-out rows' with each of the rising `ks`; if `detailed`, with probabilities."""
        actual, runs = draw.known_labels(self.labels)[draw.held], []
        for start, stop, own in draw.labellings(self.labels):
            rows = slice(start - draw.start, stop - draw.start)
            training = TrainingLabels(own, self.sizes, draw.first_part + draw.held_folds[rows])
            runs.append((actual[rows], self.found.span(start, stop), training))
        step = max(1, _MOST_BYTES // (len(actual) * (3 + 8 * self.sizes.shape[1] * detailed)))
        for first in range(0, len(ks), step):
            some = ks[first : first + step]
            counted = [
                (a, *tallied(found, training, rule, some, detailed)) for a, found, training in runs
            ]
            for i in range(len(some)):
                yield pooled(
                    [Answers(a, p[i], s[i] if detailed else None) for a, p, _, s in counted]
                )

    def scores(
        self, parts: Parts, candidates: list[Candidate], names: list[str], criteria: Criteria
    ) -> Floats:
        """(draws, candidates, scores, 2): as `judged` gives them; NaN for too large a k."""
        results = np.full((len(parts.draws), len(candidates), len(names), 2), np.nan)
        smallest, by_rule = self.sizes.sum(axis=1).min(), dict[Rule, list[int]]()
        for number, candidate in enumerate(candidates):
            if candidate.k <= smallest:
                by_rule.setdefault(candidate.rule, []).append(number)
        for row, draw in zip(results, parts.draws, strict=True):
            for rule, numbers in by_rule.items():
                ks = [candidates[i].k for i in numbers]
                found = self.answers(draw, rule, ks, criteria.needs_probabilities)
                for number, answers in zip(numbers, found, strict=True):
                    row[number] = judged(answers, draw, names, criteria)
        return results
