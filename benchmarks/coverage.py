"""Intervals and tests in simulation, for a plain 5-NN: every design, and every score."""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from knnlab.evaluation import intervals, significance
from knnlab.evaluation.answers import Aim
from knnlab.evaluation.outcomes import Outcomes
from knnlab.tuning.handicaps import handicapped
from knnlab.tuning.parts import Folds, Part
from knnlab.tuning.splits import outer_parts

STUDIES = int(os.environ.get("STUDIES", "1000"))
LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.92, 0.10
NAMES, AIM = ("accuracy", "balanced_accuracy", "macro_f1"), Aim(1, 10, 1)
COLUMNS = ["rows", "design", "given", *(f"{name} (%, width, %, %)" for name in NAMES)]
FRESH_ROWS = 6000


@dataclass(frozen=True)
class World:
    """Classes lie `gap` apart, in two features with unit noise. Each group adds its own `shift`.

    With `pure`, a group's rows are all of one class, as a patient's visits are. `uneven` groups
    differ in size about fivefold.
    """

    rows: int
    shares: tuple[float, ...] = (0.5, 0.5)
    gap: float = 1.5
    groups: int = 0
    shift: float = 0.0
    pure: bool = False
    uneven: bool = False

    def labels(self, random: np.random.RandomState, fresh: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class and group. Fresh rows are each of a group of their own."""
        rows = max(FRESH_ROWS, 10 * self.rows) if fresh else self.rows
        count = self.groups if self.groups and not fresh else rows
        sizes = np.geomspace(1, 5 if self.uneven and not fresh else 1, count)
        group = np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(rows) + 0.5) / rows)
        units = count if self.pure else rows
        classes = np.searchsorted(np.cumsum(self.shares), (random.permutation(units) + 0.5) / units)
        return classes[group] if self.pure else classes, group

    def view(self, random: np.random.RandomState, labels: np.ndarray, group: np.ndarray) -> Any:
        """Features. Any two views of the same rows are equally good."""
        angles = 2 * np.pi * labels / len(self.shares)
        radius = self.gap / 2 / np.sin(np.pi / len(self.shares))
        centres = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        noise = (0.3 if self.pure else 1) * random.randn(len(labels), 2)
        return centres + noise + self.shift * random.randn(group.max() + 1, 2)[group]


@dataclass(frozen=True)
class Design:
    method: str
    more: dict[str, int] = field(default_factory=dict)
    handicaps: dict[str, float] = field(default_factory=dict)


DESIGNS = {
    "one split": Design("stratified"),
    "10 repeats": Design("stratified", {"repeats": 10}),
    "5 folds": Design("kfold"),
    "5 folds, 3 repeats": Design("kfold", {"repeats": 3}),
}
HANDICAPPED = {
    "10 repeats, a fifth of the training rows": Design(
        "stratified", {"repeats": 10}, {"train_size": 0.2}
    ),
    "10 repeats, 30% flipped": Design("stratified", {"repeats": 10}, {"label_noise": 0.3}),
    "5 folds, a fifth, 30% flipped": Design("kfold", {}, {"train_size": 0.2, "label_noise": 0.3}),
}
WORLDS = {
    "60": World(60),
    "300": World(300),
    "300, easy": World(300, gap=3.8),
    "300, 10 classes": World(300, (0.1,) * 10, 2),
    "300, 100 classes": World(300, (0.01,) * 100, 4),
    "300, a 5% class": World(300, (0.95, 0.05), 2),
    **{f"{n} sites": World(30 * n, groups=n, shift=0.8) for n in (4, 6, 10, 20, 50)},
    "20 sites, all alike": World(600, groups=20),
    "20 uneven sites": World(600, groups=20, shift=0.8, uneven=True),
    "20 sites, a 5% class": World(600, (0.95, 0.05), 2, groups=20, shift=0.8),
    **{f"{n} patients": World(8 * n, groups=n, shift=1, pure=True) for n in (10, 20, 60)},
    "60 patients, easy": World(480, gap=3.8, groups=60, shift=1, pure=True),
    "60 patients, a 10% class": World(480, (0.9, 0.1), 2.5, groups=60, shift=1, pure=True),
}


@dataclass(frozen=True)
class Method:
    """A plain k-NN and its `scores`. With `cuts`, the second class is flagged above its share."""

    scores: tuple[str, ...] = NAMES
    k: int = 5
    cuts: bool = False

    def answer(self, rows: np.ndarray, labels: np.ndarray, part: Part, queries: np.ndarray) -> Any:
        """The classes, and with `cuts` the probabilities."""
        own = part.labels(labels)[part.train]
        voters = own[KDTree(rows[part.train]).query(queries, self.k)[1]]
        if self.cuts:
            share = voters.mean(axis=1)
            return (share > own.mean()).astype(int), np.column_stack([1 - share, share])
        agreeing = (voters[:, :, None] == voters[:, None, :]).sum(axis=2)
        return voters[np.arange(len(queries)), agreeing.argmax(axis=1)], np.empty((len(queries), 0))

    def outcomes(self, dealt: Folds, rows: np.ndarray, labels: np.ndarray, tests: Any) -> Outcomes:
        """Each part answers its own test: some rows, their features and their labels."""
        answers = [
            self.answer(rows, labels, p, x) for p, (_, x, _) in zip(dealt, tests, strict=True)
        ]
        predicted, probabilities = map(np.concatenate, zip(*answers, strict=True))
        return Outcomes(
            split=np.repeat(np.arange(len(tests)), [len(own[0]) for own in tests]),
            row=np.concatenate([own[0] for own in tests]),
            actual=np.concatenate([own[2] for own in tests]),
            predicted=predicted,
            tied=np.zeros(len(predicted), bool),
            probabilities=probabilities,
            commonest=np.zeros(len(tests), int),
            train_rows=np.array([len(labels) - len(part.held) for part in dealt]),
            repeat=dealt.repeats,
        )


def study(world: World, design: Design, seed: int, method: Method = Method()) -> np.ndarray:
    """(scores, 5), NaN where no interval is given.

    Whether the interval covers the fitted models' score on fresh rows, its width, its error,
    whether the interval of a difference covers 0, and whether an equal variant is called different.
    """
    random = np.random.RandomState(seed)
    (labels, group), (fresh_labels, fresh_group) = (world.labels(random, f) for f in (False, True))
    groups = group if world.groups else None
    more = {"folds": min(5, world.groups or 5)} | design.more
    dealt = outer_parts(labels, groups, design.method, seed=seed, **more)
    if design.handicaps:
        dealt = handicapped(dealt, labels, groups, seed, **design.handicaps)
    views = [world.view(random, labels, group) for _ in range(2)]
    base, variant = (
        method.outcomes(dealt, x, labels, [(p.held, x[p.held], labels[p.held]) for p in dealt])
        for x in views
    )
    fresh, everyone = world.view(random, fresh_labels, fresh_group), np.arange(len(fresh_labels))
    # A ranking is scored split by split, so each needs many fresh rows.
    shares = [
        everyone[i % 2 :: 2] if method.cuts and len(own) < 3000 else own
        for i, own in enumerate(np.array_split(everyone, len(dealt)))
    ]
    tests = [
        (own, fresh[own], fresh_labels[own]) for own in (shares if len(dealt) > 1 else [everyone])
    ]
    truths, aim = method.outcomes(dealt, views[0], labels, tests), AIM if method.cuts else Aim()
    if not method.cuts:
        truths = replace(truths, repeat=0 * truths.repeat)
    found, tested = (
        np.full((len(method.scores), 5), np.nan),
        None if groups is None else groups[base.row],
    )
    for own, name in zip(found, method.scores, strict=True):
        if not any(
            intervals.obstacle(o, name, tested, np.bincount(labels), aim) for o in (base, variant)
        ):
            truth, (low, high) = truths.mean(name, aim), intervals.of_score(base, name, tested, aim)
            gap, error = (
                significance.compare(base, variant, name, tested, aim),
                base.mean(name, aim) - truth,
            )
            own[:] = low <= truth <= high, high - low, error, gap.low <= 0 <= gap.high, gap.p < 0.05
    return found


def cell(found: np.ndarray) -> str:
    """Coverage, the width over the least that would cover 95%, and the same two of a difference."""
    given = found[~np.isnan(found[:, 0])]
    if len(given) < 0.1 * len(found):
        return ""
    covers, width, _, covers_zero, alarms = given.mean(axis=0)
    needed = np.ptp(np.percentile(given[:, 2], [2.5, 97.5]))
    met = min(covers, covers_zero) >= LEAST_COVERAGE and alarms <= MOST_FALSE_ALARMS
    text = f"{100 * covers:.0f}, {width / needed:.1f}x, {100 * covers_zero:.0f}, {100 * alarms:.0f}"
    return text if met else f"{text} MISSED"


def rows() -> Iterator[str]:
    with ProcessPoolExecutor() as pool:
        for name, world in WORLDS.items():
            designs = DESIGNS | HANDICAPPED if name in ("300", "60 patients") else DESIGNS
            for title, design in designs.items():
                found = np.array(
                    list(pool.map(partial(study, world, design), range(STUDIES), chunksize=25))
                )
                given = f"{np.mean(~np.isnan(found[:, 0, 0])):.0%}"
                cells = [cell(found[:, i]) for i in range(len(NAMES))]
                yield f"| {' | '.join([name, title, given, *cells])} |"
