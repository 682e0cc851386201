"""The scalers of many parts, each learnt from its own training rows only."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints, Matrix, is_sparse
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_SEPARATE_PARTS
from knnlab.preprocess import scaling
from knnlab.preprocess.scaling import Scaler
from knnlab.tuning.parts import Part, Parts, leaving_one_out


@dataclass(frozen=True)
class LabelledRows:
    """`features` (rows, features) and `levels` (features,) are as `preprocess.scaling` takes them.

    `labels` (rows,) count from 0 to `classes`, and `twins` (rows,) are equal for equal rows.
    A learnt distance lets no row rely on another of its `groups` (rows,).
    """

    features: Matrix
    levels: Ints
    labels: Ints
    classes: int
    duplicate_ids: Ints
    groups: Ints | None = None

    def first(self, rows: int) -> "LabelledRows":
        groups = None if self.groups is None else self.groups[:rows]
        return LabelledRows(
            self.features[:rows],
            self.levels,
            self.labels[:rows],
            self.classes,
            self.duplicate_ids[:rows],
            groups,
        )


@dataclass(frozen=True)
class PartScalers:
    """Each of the `stored` arrays is (parts, features).

    Sparse rows have very many columns but are quick to scale, so theirs are fitted when asked for.
    """

    data: LabelledRows
    method: str
    stored: Scaler

    def of(self, part: Part) -> Scaler:
        if is_sparse(self.data.features):
            return scaling.fit(self.data.features[part.train], self.data.levels, self.method)
        return self.stored.of(part.number)


def fit_scalers(data: LabelledRows, parts: Parts, method: str, threads: int = 1) -> PartScalers:
    if not is_sparse(data.features):
        return PartScalers(data, method, _fit_dense(data, parts, method, threads))
    if any(draw.count > MOST_SEPARATE_PARTS for draw in parts.draws):
        raise KnnlabError(
            "With text or sparse rows, leave-one-out searches each part on its own, and the limit "
            f"is {MOST_SEPARATE_PARTS:,} parts. Use 10 folds instead."
        )
    return PartScalers(data, method, scaling.unscaled((0, 0)))


def _fit_dense(data: LabelledRows, parts: Parts, method: str, threads: int) -> Scaler:
    features, levels = data.features, data.levels
    scalers, fills = scaling.unscaled((len(parts), len(levels))), scaling.has_missing(features)
    for draw in parts.draws:
        found: Iterable[tuple[int | Ints, Scaler]]
        loo = leaving_one_out(draw, data.duplicate_ids)
        if loo and not (fills and scaling.has_missing(features[loo.pool])):
            held = np.searchsorted(loo.pool, loo.first_held)
            own = scaling.fit_all_but_one(features[loo.pool], levels, held, loo.held_sizes, method)
            found = [(draw.first_part + np.arange(draw.count), own)]
        elif loo and loo.count > MOST_SEPARATE_PARTS:
            raise KnnlabError(
                f"With missing numbers, leave-one-out searches each of its {loo.count:,} parts on "
                f"its own, and the limit is {MOST_SEPARATE_PARTS:,}. Use 10 folds instead."
            )
        else:
            found = (
                (part.number, scaling.fit(features[part.train], levels, method, fills, threads))
                for part in draw.parts()
            )
        for where, scaler in found:
            scalers.fill[where], scalers.centre[where] = scaler.fill, scaler.centre
            scalers.scale[where] = scaler.scale
    return scalers
