"""Cross-validated scores of every candidate that shares a search."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.common.types import Floats, Ints
from knnlab.evaluation.scores import SCORES, cross_validated, fold_scores
from knnlab.search.neighbours import Neighbours
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.parts import Draw, Parts
from knnlab.voting.vote import Rule, TrainingLabels, vote, winners


@dataclass(frozen=True)
class Sweep:
    """`mean` and `se` are (scores, outer parts, candidates); NaN where k exceeds the rows."""

    mean: Floats
    se: Floats


@dataclass(frozen=True)
class FoldScores:
    """`scores` (inner parts,): in each, that of its outer part's choice."""

    scores: Floats


@dataclass(frozen=True)
class OutOfFold:
    """What one search `found` for the held-out rows of some parts, with class `sizes` for each.

    `labels` are the rows' true ones.
    """

    found: Neighbours
    sizes: Ints
    labels: Ints

    def _answers(
        self, draw: Draw, rule: Rule, ks: list[int], probabilities: bool
    ) -> Iterator[tuple[Ints, Floats | None]]:
        """For each k, the held-out rows' classes, and their probabilities if wanted."""
        part = np.repeat(draw.first_part + np.arange(draw.count), draw.held_sizes)
        runs = [
            (
                self.found.span(start, stop),
                TrainingLabels(own, self.sizes, part[start - draw.start :]),
            )
            for start, stop, own in draw.labellings(self.labels)
        ]
        if not probabilities:
            yield from ((row, None) for row in np.hstack([winners(*run, rule, ks) for run in runs]))
            return
        for k in ks:
            votes = [vote(*run, rule, k) for run in runs]
            yield (
                np.hstack([v.predicted for v in votes]),
                np.vstack([v.probabilities for v in votes]),
            )

    def _held(self, draw: Draw) -> tuple[Ints, Ints]:
        """The held-out rows' labels, and their folds from 0."""
        labels = draw.known_labels(self.labels)
        return labels[draw.held], np.repeat(np.arange(draw.count), draw.held_sizes)

    def scores(self, parts: Parts, candidates: list[Candidate], names: list[str]) -> Floats:
        """(draws, candidates, scores, 2): each mean and standard error; NaN for too large a k."""
        results = np.full((len(parts.draws), len(candidates), len(names), 2), np.nan)
        smallest, by_rule = self.sizes.sum(axis=1).min(), dict[Rule, list[int]]()
        for number, candidate in enumerate(candidates):
            if candidate.k <= smallest:
                by_rule.setdefault(candidate.rule, []).append(number)
        detailed = any(SCORES[name].needs_probabilities for name in names)
        for row, draw in zip(results, parts.draws, strict=True):
            actual, folds = self._held(draw)
            for rule, numbers in by_rule.items():
                answers = self._answers(draw, rule, [candidates[i].k for i in numbers], detailed)
                for number, answer in zip(numbers, answers, strict=True):
                    row[number] = cross_validated(names, folds, actual, *answer)
        return results

    def fold_scores(self, draw: Draw, candidate: Candidate, name: str) -> Floats:
        """(folds,): one candidate's score in each of the draw's folds."""
        detailed = SCORES[name].needs_probabilities
        (answer,) = self._answers(draw, candidate.rule, [candidate.k], detailed)
        actual, folds = self._held(draw)
        return fold_scores(name, folds, actual, *answer)
