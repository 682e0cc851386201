"""The values that `model` and `select` keys take where the user leaves them unset."""

from dataclasses import dataclass
from typing import Any

from knnlab.constants import is_uneven
from knnlab.limits import MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import Candidate
from knnlab.records.splitting import ColumnUse

Keys = dict[str, Any]  # A section of the config, by key.

# Beside k, these keys have several values by default. The scaling has them if most cells are 0.
TUNED_BY_DEFAULT: Keys = {"weights": ["uniform", "inverse_square"], "scaling": ["zscore", "none"]}
# Each key has a list of values to try. None means that the data, or other keys, decide.
TEXTBOOK: Keys = {key: [value] for key, value in Candidate(1).to_keys().items()} | {
    "k": [*range(1, 22, 2)],
    "weights": TUNED_BY_DEFAULT["weights"],
    "scaling": ["zscore"],
    "dimensions": None,
    "terms": None,
    "transform_metric": None,
}
_FOR_TEXT: Keys = {"metric": ["cosine"], "terms": ["words"]}
_AUTO_KS = [*range(1, 22, 2), 25, 31, 41, 51, 63]
_FURTHER_KS_FOR_RARE_EVENTS = [81, 101, 127, 161, 201, 255]
_MOST_CLASSES_FOR_LOGISTIC = 100


@dataclass(frozen=True)
class DataShape:
    """All that the defaults may depend on. It is counted on training rows alone.

    `class_sizes` has a 0 for a class that only test rows have. `min_fold_rows` is the size of the
    smallest training set of any CV fold, and `min_train_rows` that of any train/test split. `kind`
    is "table", "text" or "pictures". The defaults stand for data that has not been read yet.
    """

    columns: ColumnUse = ColumnUse()
    class_sizes: tuple[int, ...] = (1, 1)
    min_fold_rows: int = 10**9
    min_train_rows: int = 1
    kind: str = "table"

    @property
    def n_classes(self) -> int:
        """The number of classes that have training rows."""
        return sum(size > 0 for size in self.class_sizes)

    @property
    def n_ramps(self) -> int:
        """The number of columns once `nca_piecewise` has cut each number into four ramps."""
        return self.columns.n_columns + 3 * self.columns.n_numeric


@dataclass(frozen=True)
class Preset:
    """The keys that a preset fills."""

    model: Keys
    select: Keys


def get_textbook_keys(shape: DataShape, can_tune_scaling: bool) -> Keys:
    """Return the default of every `model` key for that kind of data.

    Standardizing lets a column that is rarely non-zero, such as a rare word's, outweigh all the
    rest. Where most values are 0, cross-validation decides whether that helps, if it can.
    """
    if shape.kind == "text":
        return TEXTBOOK | _FOR_TEXT | {"scaling": ["none"]}
    if shape.kind == "pictures":
        return TEXTBOOK | {"scaling": ["none"]}
    if shape.columns.mostly_zero and can_tune_scaling:
        return TEXTBOOK | {"scaling": TUNED_BY_DEFAULT["scaling"]}
    return TEXTBOOK


def make_auto_preset(shape: DataShape, scalings: list[str]) -> Preset:
    """Return the preset `auto`, which learns the distance. It keeps the textbook's `scalings`."""
    has_uneven_classes = is_uneven(shape.class_sizes)
    is_rare_event = has_uneven_classes and shape.n_classes == 2
    ks = _AUTO_KS + _FURTHER_KS_FOR_RARE_EVENTS if is_rare_event else _AUTO_KS
    model: Keys = {
        "k": [k for k in ks if k <= shape.min_fold_rows],
        "weights": ["uniform", "inverse_square", "triangular", "softmax"],
        "scaling": scalings,
        "metric": ["euclidean", "manhattan"],
        "transform": _list_auto_transforms(shape),
        "transform_metric": ["euclidean"],
    }
    if shape.kind == "text":
        n_axes = min(WIDE_TABLE_COLUMNS, shape.columns.n_columns, shape.min_fold_rows - 1)
        model |= _FOR_TEXT | {
            "temperature": [0.1],
            "transform_metric": ["cosine"],
            "dimensions": {"pca": [max(1, n_axes)]},
        }
    select: Keys = {"by": "brier", "blend": 4}
    if is_rare_event:
        select |= {"by": "roc_auc", "score": "balanced_accuracy", "cutoff": "tuned"}
    elif has_uneven_classes:
        model["priors"] = ["data", "uniform"]
        select["score"] = "balanced_accuracy"
    return Preset(model, select)


def _list_auto_transforms(shape: DataShape) -> list[str]:
    is_table = shape.kind != "text"
    transforms = ["none", "nca_diagonal", "nca"] if is_table else ["none", "pca"]
    if is_table and shape.columns.n_numeric > 0 and shape.n_ramps <= MOST_RAMPS:
        transforms.append("nca_piecewise")
    if shape.n_classes <= _MOST_CLASSES_FOR_LOGISTIC:
        transforms.append("logistic")
    if is_table and shape.columns.n_columns > WIDE_TABLE_COLUMNS:
        transforms += ["top_features", "lda"]
    return transforms
