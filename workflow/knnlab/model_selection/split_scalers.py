"""The scalers of many splits, each fitted to its own training rows alone."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.errors import KnnlabError
from knnlab.limits import MOST_SEPARATE_SPLITS
from knnlab.methods.scalings import SCALINGS
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.splits import FoldRepeat, Repeat, Split, Splits
from knnlab.preprocess.scaling import Scaler, fit_leave_one_out_scalers, fit_scaler, has_missing


@dataclass(frozen=True)
class SplitScalers:
    """Each split's scaler. The arrays of `stored` are (splits, features).

    Sparse rows have very many columns but are quick to scale, so only their first split's scaler
    is stored, and the others are fitted when they are asked for. Series that are not scaled, and
    distances, have one scaler, which changes nothing.
    """

    data: LabelledData
    scaling: str
    stored: Scaler

    def get_scaler(self, split: Split) -> Scaler:
        """Return the scaler of one split."""
        if split.number < len(self.stored.scale):
            return self.stored.take(split.number)
        if not self.data.types.has_own_features:
            return self.stored.take(0)
        return fit_scaler(self.data.take_features(split.train), self.data.types, self.scaling)


def fit_split_scalers(
    data: LabelledData, splits: Splits, scaling: str, threads: int = 1, always_fill: bool = False
) -> SplitScalers:
    """Fit each split's scaler.

    Fill values are found only if the data lacks numbers, or with `always_fill`, which a model that
    will meet new rows needs.
    """
    if is_sparse(data.features):
        if any(len(repeat) > MOST_SEPARATE_SPLITS for repeat in splits.repeats):
            raise KnnlabError(
                "With text or sparse rows, leave-one-out searches each split on its own, and the "
                f"limit is {MOST_SEPARATE_SPLITS:,} splits. Use 10 folds instead."
            )
        first_train = data.take_features(next(iter(splits)).train)
        return SplitScalers(data, scaling, fit_scaler(first_train, data.types, scaling).take(None))

    if not (data.types.has_own_features or SCALINGS[scaling].is_learnt):
        return SplitScalers(data, scaling, Scaler.make_identity((1, len(data.types))))
    scalers = Scaler.make_identity((len(splits), len(data.types)))

    def store(position: int | slice, scaler: Scaler) -> None:
        scalers.fill[position] = scaler.fill
        scalers.centre[position] = scaler.centre
        scalers.scale[position] = scaler.scale

    with_fill = always_fill or has_missing(data.features)
    for repeat in splits.repeats:
        shortcut = _fit_leave_one_out(data, repeat, scaling)
        if shortcut is not None:
            store(slice(repeat.first_split, repeat.first_split + len(repeat)), shortcut)
            continue
        for split in repeat:
            train = data.take_features(split.train)
            store(split.number, fit_scaler(train, data.types, scaling, with_fill, threads))
    return SplitScalers(data, scaling, scalers)


def _fit_leave_one_out(data: LabelledData, repeat: Repeat, scaling: str) -> Scaler | None:
    """Fit all the scalers of a leave-one-out repeat at once, or return None if impossible."""
    if not (isinstance(repeat, FoldRepeat) and repeat.leaves_one_out(data.duplicate_ids)):
        return None
    features = data.take_features(repeat.used_rows)
    if not (has_missing(features) or data.types.n_channels):
        left_out = np.searchsorted(repeat.used_rows, repeat.first_test_rows)
        return fit_leave_one_out_scalers(features, data.types, left_out, repeat.test_sizes, scaling)
    if len(repeat) > MOST_SEPARATE_SPLITS:
        cause = "scaled channels" if data.types.n_channels else "missing numbers"
        raise KnnlabError(
            f"With {cause}, leave-one-out searches each of its {len(repeat):,} splits on its own, "
            f"and the limit is {MOST_SEPARATE_SPLITS:,}. Use 10 folds instead."
        )
    return None
