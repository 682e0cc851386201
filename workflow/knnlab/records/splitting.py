"""The settings and results of the steps `split` and `folds`."""

from dataclasses import dataclass

_LEAST_GAIN_FROM_SHARING = 1.3
_SHARED_DEPTH_FACTOR = 4


@dataclass(frozen=True)
class Subsampling:
    """`split.train_size` and `split.label_noise`, with the seed that both follow."""

    seed: int
    train_size: float | None = None
    label_noise: float = 0


@dataclass(frozen=True)
class Gap:
    """How much is left out at the end of a training period, in `rows` or in `days`."""

    rows: int = 0
    days: float = 0


@dataclass(frozen=True)
class RowOrder:
    """What the order of the rows means for the splits.

    If the splits keep time order, `time` is the column, or "rows", and it may have been found
    `automatic`ally. Rows that are `serial` depend on their order, although no time is kept.
    """

    time: str | None = None
    automatic: bool = False
    serial: bool = False


@dataclass(frozen=True)
class SplitSettings:
    """The `split` keys. Those that the method does not use are left at these defaults.

    The method is "test_path" if there is a test file. With `requires_known_class`, a split whose
    test rows are all of classes that training lacks is an error. Unless the rows' `order` is
    given, it is detected, and a date column may become the time if the design `allows_time`.
    """

    method: str
    test_ratio: float = 0.3
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    subsampling: Subsampling | None = None
    requires_known_class: bool = True
    shuffle: bool = True
    gap: Gap = Gap()
    order: RowOrder | None = None
    allows_time: bool = True


@dataclass(frozen=True)
class FoldSettings:
    """The `cv` keys. `folds` is a number or "loo"."""

    folds: int | str
    repeats: int = 1
    seed: int = 0


@dataclass(frozen=True)
class SplitSizes:
    """The sizes of some splits, from which costs are estimated.

    `n_test_rows` and `n_training_rows` are summed over the splits. `n_searches` is under `n_splits`
    where leave-one-out takes a single search.
    """

    n_splits: int = 1
    n_test_rows: int = 0
    n_training_rows: int = 0
    n_searches: int = 1
    smallest_training_set: int = 0
    largest_training_set: int = 0


def choose_shared_depth(sizes: SplitSizes, n_rows: int, depth: int) -> int | None:
    """Return how deep to search all the rows for each other, in place of searching those splits.

    It is None unless that is less work. Leave-one-out has a shortcut of its own.
    """
    n_pairs = sizes.n_test_rows * sizes.largest_training_set
    if n_pairs < _LEAST_GAIN_FROM_SHARING * n_rows**2 or sizes.n_searches < sizes.n_splits:
        return None
    return min(n_rows, _SHARED_DEPTH_FACTOR * depth)


@dataclass(frozen=True)
class ColumnUse:
    """How many columns the training rows use, which the default settings depend on.

    `n_numeric` counts the numeric features that are not all zero. `n_columns` adds each category
    and term that occurs. `mostly_zero` says whether over half of those features' values are zero,
    and the rest small enough to be left unscaled. `is_binary` says whether they are all 0 or 1.
    """

    n_numeric: int = 1
    n_columns: int = 1
    mostly_zero: bool = False
    is_binary: bool = False
    has_categories: bool = False


@dataclass(frozen=True)
class LeakingFeature:
    """A feature, by its `position`, that alone reaches a suspiciously high `score`.

    That is the balanced accuracy, or in a regression the R² of the labels' ranks.
    """

    position: int
    score: float


@dataclass(frozen=True)
class SplitResult:
    """The result of `split`. `column_use` and `class_sizes` count only training rows.

    If the rows are serial in the order of a column of dates that could not be kept as the time,
    `serial_dates` is that column.
    """

    sizes: SplitSizes
    column_use: ColumnUse
    class_sizes: list[int]
    leaking_feature: LeakingFeature | None
    order: RowOrder
    serial_dates: str | None
