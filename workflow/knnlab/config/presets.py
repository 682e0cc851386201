"""The values that `model` and `select` keys take where the user leaves them unset."""

from dataclasses import dataclass
from typing import Any

from knnlab.constants import is_uneven
from knnlab.limits import MOST_AXES_OF_PLANE, MOST_GRADIENT_COLUMNS, MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import Candidate
from knnlab.methods.tasks import LearningTask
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
    "p": None,
    "window": None,
    "encoder": None,
}
FOR_REGRESSION: Keys = {"estimate": ["mean"], "ridge": [0.1], "linear_weights": None}
_FOR_TEXT: Keys = {"metric": ["cosine"], "terms": ["words"]}
_METRIC_OF_KIND = {"series": "dtw", "bits": "jaccard"}
_AUTO_KS = [*range(1, 22, 2), 25, 31, 41, 51, 63]
_FURTHER_KS_FOR_RARE_EVENTS = [81, 101, 127, 161, 201, 255]
_MOST_CLASSES_FOR_LOGISTIC = 100
_REGRESSION_KS = [1, 2, 3, 5, 8, 12, 16, 24, 32, 48, 64, 96, 127]


@dataclass(frozen=True)
class DataShape:
    """All that the defaults may depend on. It is counted on training rows alone.

    `class_sizes` has a 0 for a class that only test rows have. `min_fold_rows` is the size of the
    smallest training set of any CV fold, and `min_train_rows` that of any train/test split. `kind`
    is that of the `Schema`. For several labels, `class_sizes` counts each label's rows, and for
    numbers it is empty. The defaults stand for data that has not been read yet. With
    pretrained encoders, `n_dimensions` is that of the narrowest one's vectors.
    """

    columns: ColumnUse = ColumnUse()
    class_sizes: tuple[int, ...] = (1, 1)
    min_fold_rows: int = 10**9
    min_train_rows: int = 1
    kind: str = "table"
    task: LearningTask | None = None
    n_dimensions: int = 0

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
    keys = TEXTBOOK | FOR_REGRESSION if shape.task == "regression" else TEXTBOOK
    if shape.kind == "text":
        return keys | _FOR_TEXT | {"scaling": ["none"]}
    if shape.n_dimensions:
        return keys | {"scaling": ["none"], "metric": ["cosine"]}
    if shape.kind == "pictures":
        return keys | {"scaling": ["none"]}
    if shape.kind in _METRIC_OF_KIND:
        return keys | {"scaling": ["none"], "metric": [_METRIC_OF_KIND[shape.kind]]}
    if shape.columns.mostly_zero and can_tune_scaling:
        return keys | {"scaling": TUNED_BY_DEFAULT["scaling"]}
    return keys


def make_auto_preset(shape: DataShape, scalings: list[str]) -> Preset:
    """Return the preset `auto`, which learns the distance. It keeps the textbook's `scalings`."""
    if shape.task == "regression":
        preset = _make_regression_preset(shape, scalings)
    elif shape.task == "multilabel":
        preset = _make_multilabel_preset(shape, scalings)
    else:
        preset = _make_classification_preset(shape, scalings)
    preset = Preset(preset.model, preset.select | {"race": True})
    if shape.n_dimensions:
        return Preset(preset.model | _get_auto_keys_for_vectors(shape), preset.select)
    if shape.kind == "series":
        for_series = {
            "metric": ["dtw"],
            "transform": ["none", "slope"],
            "transform_metric": None,
            "weights": ["inverse_square", "triangular"],
        }
        return Preset(preset.model | for_series, preset.select)
    if shape.kind == "bits":
        return Preset(preset.model | {"metric": ["jaccard", "hamming"]}, preset.select)
    return preset


def _get_auto_keys_for_vectors(shape: DataShape) -> Keys:
    """Return the few transforms that suit a pretrained encoder's vectors, with their metrics."""
    keys: Keys = {"metric": ["cosine"], "transform_metric": ["euclidean"], "dimensions": None}
    if shape.kind == "vectors":  # The transforms' penalties suit columns of unit variance.
        keys |= {"scaling": ["zscore"], "temperature": [1.0]}
    if shape.task == "regression":
        keys |= {"estimate": ["mean"], "linear_weights": None, "ridge": [0.1]}
    if shape.task != "classification":
        return keys | {"transform": ["none", "ridge_regression"]}
    transforms = ["none", "lda"]
    if shape.n_classes <= _MOST_CLASSES_FOR_LOGISTIC:
        transforms.append("logistic")
    return keys | {"transform": transforms}


def _make_classification_preset(shape: DataShape, scalings: list[str]) -> Preset:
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


def _make_regression_preset(shape: DataShape, scalings: list[str]) -> Preset:
    """Return the preset that blends means and planes, under distances learnt from gradients."""
    model: Keys = {
        "k": [k for k in _REGRESSION_KS if k <= shape.min_fold_rows],
        "weights": ["uniform", "inverse_square", "triangular"],
        "estimate": ["mean", "linear"],
        "linear_weights": ["triangular"],
        "ridge": [0.01, 0.1, 1.0],
        "scaling": scalings,
        "transform": ["none", "gradient_diagonal", "gradient", "gradient_piecewise"],
    }
    if shape.kind == "text" or shape.columns.n_columns > MOST_AXES_OF_PLANE:
        model |= {"estimate": ["mean"], "linear_weights": None, "ridge": [0.1]}
    if shape.kind == "text":
        model |= {"transform": ["none", "ridge_regression"], "transform_metric": ["euclidean"]}
    elif shape.columns.n_columns > MOST_GRADIENT_COLUMNS:
        model["transform"] += ["top_features", "ridge_regression"]
    return Preset(model, {"blend": 6})


def _make_multilabel_preset(shape: DataShape, scalings: list[str]) -> Preset:
    """Return the preset that adds the distance between the rows' predicted labels."""
    model: Keys = {
        "k": [k for k in _AUTO_KS if k <= shape.min_fold_rows],
        "weights": ["inverse_square", "triangular"],
        "scaling": scalings,
        "transform": ["none", "ridge_regression"],
    }
    return Preset(model, {"by": "brier", "blend": 4})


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
