"""Telling a measurement from a serial number, where no header says which a column is."""

import numpy as np

from knnlab.arrays.types import Floats, Numbers

_MOST_LABEL_GROUPS = 20
_LEAST_EXPLAINED_SHARE = 0.1
_LEAST_F = 10
_LEAST_SPAN_PER_ROW = 2
_MOST_ORDER_CORRELATION = 0.9


def is_measurement(values: Floats, y: Numbers) -> bool:
    """Return whether distinct whole numbers (rows,) say something about the labels `y` (rows,).

    Serial numbers can do so too, if they were given out class by class. So numbers that follow the
    order of the file, or that leave few gaps, never count as a measurement.
    """
    is_known = ~np.isnan(values)
    values = values[is_known].astype(float)
    n_rows = len(values)
    if n_rows <= _MOST_LABEL_GROUPS or np.ptp(values) < _LEAST_SPAN_PER_ROW * n_rows:
        return False
    ranks = np.argsort(np.argsort(values, kind="stable"))
    if abs(np.corrcoef(ranks, np.arange(n_rows))[0, 1]) > _MOST_ORDER_CORRELATION:
        return False

    # This is an analysis of variance of the ranks, with many labels joined to their neighbours.
    labels, groups = np.unique(y[is_known], return_inverse=True)
    n_groups = min(len(labels), _MOST_LABEL_GROUPS)
    groups = groups * n_groups // len(labels)
    group_means = np.bincount(groups, ranks) / np.bincount(groups)
    explained = group_means[groups].var() / ranks.var()
    is_beyond_chance = explained * (n_rows - n_groups) > _LEAST_F * (1 - explained) * (n_groups - 1)
    return bool(explained > _LEAST_EXPLAINED_SHARE and is_beyond_chance)
