"""Gaussian clusters whose centres lie evenly on a circle in the first two features."""

import numpy as np

from knnlab.io.table import Column, Table

_RADIUS = 4


def generate(
    per_class: int,
    classes: int,
    features: int,
    noise: float,
    label_noise: float,
    scales: list[float] | None,
    seed: int,
) -> Table:
    """Return a labelled table of random points. The arguments are the `generate` keys."""
    random = np.random.RandomState(seed)
    labels = np.repeat(np.arange(classes), per_class)
    angles = 2 * np.pi * np.arange(classes) / classes
    # Rounded, so that the last digit of a system's sine cannot change the data.
    centres = (_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])).round(12)
    values = noise * random.standard_normal((len(labels), features))
    values[:, :2] += centres[labels, :features]
    values *= scales or 1

    # Drawn last, so that label noise leaves the features as they were.
    flipped = random.permutation(len(labels))[: round(label_noise * len(labels))]
    labels[flipped] = (labels[flipped] + random.randint(1, classes, len(flipped))) % classes
    columns = [Column(f"x{i}", column) for i, column in enumerate(np.asfortranarray(values).T, 1)]
    return Table("the generated data", columns, has_header=True, labels=Column("class", labels + 1))
