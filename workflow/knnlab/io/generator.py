"""Random data for each task. Only the first two features say anything about the label."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.io.table import Cells, Column, Table
from knnlab.methods.tasks import LearningTask

_RADIUS = 4
_DIGITS = 12  # Values are rounded, so that the last digit of a system's sine cannot change them.


def generate(
    per_class: int,
    classes: int,
    features: int,
    noise: float,
    label_noise: float,
    scales: list[float] | None,
    seed: int,
    task: LearningTask | None = None,
) -> Table:
    """Return a labelled table of random points. The arguments are the `generate` keys."""
    random = np.random.RandomState(seed)
    shape = (classes * per_class, features)
    angles = 2 * np.pi * np.arange(classes) / classes
    centres = (_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])).round(_DIGITS)
    centres = centres[:, :features]
    if task == "regression":
        values = random.uniform(-_RADIUS, _RADIUS, shape)
        wave = _RADIUS * np.sin(values[:, 0]).round(_DIGITS) + values[:, 1:2].sum(axis=1)
        label = Column("y", wave + noise * random.standard_normal(len(values)))
    elif task == "multilabel":
        values = random.uniform(-_RADIUS, _RADIUS, shape)
        label = _label_by_nearness(values[:, :2], centres, noise, random)
    else:
        y = np.repeat(np.arange(classes), per_class)
        values = noise * random.standard_normal(shape)
        values[:, :2] += centres[y]
        # Drawn last, so that label noise leaves the features as they were.
        flipped = random.permutation(len(y))[: round(label_noise * len(y))]
        y[flipped] = (y[flipped] + random.randint(1, classes, len(flipped))) % classes
        label = Column("class", y + 1)
    values *= scales or 1
    columns = [Column(f"x{i}", column) for i, column in enumerate(np.asfortranarray(values).T, 1)]
    return Table("the generated data", columns, has_header=True, labels=label)


def _label_by_nearness(
    points: Floats, centres: Floats, noise: float, random: np.random.RandomState
) -> Column:
    """Give each point the label of every centre that is within the radius, give or take noise."""
    cells = []
    for point in points:
        distances = np.linalg.norm(centres - point, axis=1)
        is_near = distances + noise / 2 * random.standard_normal(len(centres)) < _RADIUS
        cells.append(";".join(map(str, np.flatnonzero(is_near) + 1)))
    return Column("labels", Cells.of(cells), separator=";")
