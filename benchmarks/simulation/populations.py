"""Populations from which a simulated study draws its rows."""

from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.random import RandomState

from benchmarks.measure import SHARED
from knnlab.arrays.types import Floats, Ints

FRESH_ROWS = 6000


@dataclass(frozen=True)
class Sample:
    """The rows of one study, with three sets of features, and fresh rows that give the truth.

    The features `base` and `equal` are equally informative, so a test that tells them apart has
    raised a false alarm. The features `noisy` are worse, which a powerful test detects.
    """

    labels: Ints
    groups: Ints | None
    base: Floats
    equal: Floats
    noisy: Floats
    fresh_features: Floats
    fresh_labels: Ints


class Population(Protocol):
    """Anything that a study's rows can be drawn from."""

    def draw(self, random: RandomState) -> Sample:
        """Draw the rows of one study."""


@dataclass(frozen=True)
class GaussianClasses:
    """Classes whose centres lie `gap` apart on a circle, in two features with unit noise.

    Each of `n_groups` groups moves its rows by a random offset of deviation `group_shift`. With
    `one_class_per_group`, a group is like a patient, whose rows are close together and share a
    label. With `uneven_groups`, the largest group has about five times the rows of the smallest.
    """

    n_rows: int
    class_shares: tuple[float, ...] = (0.5, 0.5)
    gap: float = 1.5
    n_groups: int = 0
    group_shift: float = 0.0
    one_class_per_group: bool = False
    uneven_groups: bool = False

    def draw(self, random: RandomState) -> Sample:
        """Draw a study whose three sets of features are independent, given the labels."""
        size_ratio = 5 if self.uneven_groups else 1
        sizes = np.geomspace(1, size_ratio, self.n_groups or self.n_rows)
        groups = _allocate(sizes, np.arange(self.n_rows))
        if self.one_class_per_group:
            labels = _allocate(self.class_shares, random.permutation(self.n_groups))[groups]
        else:
            labels = _allocate(self.class_shares, random.permutation(self.n_rows))
        base, equal, noisy = (self._draw_features(random, labels, groups) for _ in range(3))
        noisy += random.randn(*noisy.shape) * self.gap * 0.7

        n_fresh = max(FRESH_ROWS, 10 * self.n_rows)
        fresh_labels = _allocate(self.class_shares, random.permutation(n_fresh))
        fresh_features = self._draw_features(random, fresh_labels, groups=np.arange(n_fresh))
        known_groups = groups if self.n_groups else None
        return Sample(labels, known_groups, base, equal, noisy, fresh_features, fresh_labels)

    def _draw_features(self, random: RandomState, labels: Ints, groups: Ints) -> Floats:
        n_classes = len(self.class_shares)
        angles = 2 * np.pi * labels / n_classes
        radius = self.gap / 2 / np.sin(np.pi / n_classes)
        centres = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        deviation = 0.3 if self.one_class_per_group else 1
        offsets = self.group_shift * random.randn(groups.max() + 1, 2)
        return centres + deviation * random.randn(len(labels), 2) + offsets[groups]


def _allocate(shares: Floats | tuple[float, ...], ranks: Ints) -> Ints:
    """Divide ranked items among bins in proportion to `shares`, and return each item's bin."""
    return np.searchsorted(np.cumsum(shares) / np.sum(shares), (ranks + 0.5) / len(ranks))


@dataclass(frozen=True)
class Chequerboard:
    """Two classes on a 3 x 3 board, with heavy-tailed noise and a feature that says nothing.

    The second class has the share `positive_share` of the rows. Each of `n_groups` groups moves
    its rows by a random offset.
    """

    n_rows: int
    positive_share: float = 0.5
    n_groups: int = 0

    def draw(self, random: RandomState) -> Sample:
        """Draw a study whose three sets of features are noisy measurements of the same rows."""
        groups = random.randint(self.n_groups, size=self.n_rows) if self.n_groups else None
        features, labels = self._draw_rows(random, self.n_rows, groups)
        fresh_groups = None if groups is None else np.arange(FRESH_ROWS)
        fresh_features, fresh_labels = self._draw_rows(random, FRESH_ROWS, fresh_groups)
        return _measure(random, features, labels, groups, fresh_features, fresh_labels, 0.1, 0.35)

    def _draw_rows(
        self, random: RandomState, n_rows: int, groups: Ints | None
    ) -> tuple[Floats, Ints]:
        labels = (random.rand(n_rows) < self.positive_share).astype(int)
        squares = 2 * random.randint(5 - labels) + labels  # The even squares are the first class's.
        features = np.column_stack([squares // 3, squares % 3, np.zeros(n_rows)])
        features += 0.2 * random.standard_t(3, features.shape)
        if groups is not None:
            features += 0.15 * random.randn(groups.max() + 1, 3)[groups]
        return features, labels


@dataclass(frozen=True)
class RealTable:
    """Random rows of a large file in `../shared/data`. Its other rows give the truth.

    With `positive_labels`, those labels are one class and all the rest are another.
    """

    file: str
    label_column: int
    n_rows: int
    positive_labels: tuple[str, ...] = ()

    def draw(self, random: RandomState) -> Sample:
        """Draw a study whose three sets of features are noisy measurements of the same rows."""
        features, labels = _read_table(self.file, self.label_column, self.positive_labels)
        drawn, rest = np.split(random.permutation(len(labels)), [self.n_rows])
        rest = rest[: max(FRESH_ROWS, 10 * self.n_rows)]
        return _measure(
            random, features[drawn], labels[drawn], None, features[rest], labels[rest], 0.2, 0.7
        )


@cache
def _read_table(
    file: str, label_column: int, positive_labels: tuple[str, ...]
) -> tuple[Floats, Ints]:
    """Return the standardized features and the class numbers of a CSV file without a header."""
    table = pd.read_csv(SHARED / file, header=None, quotechar="'", dtype={label_column: str})
    names = table.pop(label_column)
    labels = names.isin(positive_labels) if positive_labels else pd.factorize(names)[0]
    return ((table - table.mean()) / table.std()).to_numpy(), np.asarray(labels, dtype=int)


def _measure(
    random: RandomState,
    features: Floats,
    labels: Ints,
    groups: Ints | None,
    fresh_features: Floats,
    fresh_labels: Ints,
    small_error: float,
    large_error: float,
) -> Sample:
    """Make a sample by adding Gaussian measurement errors, the large one to `noisy` alone."""

    def add_error(rows: Floats, deviation: float) -> Floats:
        return rows + deviation * random.randn(*rows.shape)

    return Sample(
        labels,
        groups,
        base=add_error(features, small_error),
        equal=add_error(features, small_error),
        noisy=add_error(features, large_error),
        fresh_features=add_error(fresh_features, small_error),
        fresh_labels=fresh_labels,
    )
