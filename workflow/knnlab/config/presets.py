"""What the `model` and `select` keys are where the user leaves them unset."""

from dataclasses import dataclass
from typing import Any

from knnlab.constants import is_uneven
from knnlab.limits import MOST_RAMPS, WIDE_TABLE_COLUMNS

Keys = dict[str, Any]
TEXTBOOK: Keys = {
    "k": [*range(1, 22, 2)],
    "weights": ["uniform", "inverse_square"],
    "scaling": ["zscore"],
    "metric": ["euclidean"],
    "editing": ["none"],
    "editing_k": [3],
    "priors": ["data"],
    "max_distance": [None],
    "distance_ties": ["share"],
    "vote_ties": ["nearest"],
    "transform": ["none"],
    "dimensions": None,
    "temperature": [1.0],
    "terms": None,
    "transform_metric": None,
}
OF_KIND: dict[str, Keys] = {
    "table": {},
    "text": {"metric": ["cosine"], "terms": ["words"]},
    "pictures": {},
}
_AUTO_FOR_TEXT: Keys = {
    "transform": ["none", "pca", "logistic"],
    "temperature": [0.1],
    "transform_metric": ["cosine"],
}
_KS, _KS_FOR_RARE = [*range(1, 22, 2), 25, 31, 41, 51, 63], [81, 101, 127, 161, 201, 255]
_MOST_LOGISTIC_CLASSES = 100


@dataclass(frozen=True)
class Shape:
    """All that the defaults may depend on. It is counted on training rows alone.

    `numbers` counts the numeric features, and `columns` adds a column for each category and term.
    `mostly_zero` says whether over half of the numbers are 0. `class_sizes` has a 0 for a class
    that only test rows have. `rows` is the size of the smallest training set of any CV fold, and
    `outer_rows` that of any train/test split. `kind` is a key of `OF_KIND`.
    """

    numbers: int = 1
    columns: int = 1
    class_sizes: tuple[int, ...] = (1, 1)
    rows: int = 10**9
    outer_rows: int = 1
    kind: str = "table"
    mostly_zero: bool = False

    @property
    def n_classes(self) -> int:
        """The number of classes that have training rows."""
        return sum(size > 0 for size in self.class_sizes)


def choose_scalings(shape: Shape, can_tune: bool) -> list[str]:
    """Return the scalings that both presets try, where cross-validation `can_tune` them.

    Standardizing lets a column that is seldom other than 0, such as a rare word's, outweigh all
    the rest. Whether that helps is left to cross-validation.
    """
    if shape.kind != "table":
        return ["none"]
    return ["zscore", "none"] if shape.mostly_zero and can_tune else ["zscore"]


def auto(shape: Shape, scalings: list[str]) -> tuple[Keys, Keys]:
    """Return the `model` keys and the `select` keys of the preset `auto`."""
    transforms = ["none", "nca_diagonal", "nca"]
    transforms += ["nca_piecewise"] * (0 < 3 * shape.numbers <= MOST_RAMPS - shape.columns)
    transforms += ["logistic"] * (shape.n_classes <= _MOST_LOGISTIC_CLASSES)
    transforms += ["top_features", "lda"] * (shape.columns > WIDE_TABLE_COLUMNS)
    is_rare = is_uneven(shape.class_sizes) and shape.n_classes == 2
    model: Keys = {
        "k": [k for k in _KS + _KS_FOR_RARE * is_rare if k <= shape.rows],
        "weights": ["uniform", "inverse_square", "triangular", "softmax"],
        "scaling": scalings,
        "metric": ["euclidean", "manhattan"],
        "transform": transforms,
        "transform_metric": ["euclidean"],
    }
    model |= OF_KIND[shape.kind]
    if shape.kind == "text":
        model |= _AUTO_FOR_TEXT | {
            "dimensions": {"pca": [max(1, min(WIDE_TABLE_COLUMNS, shape.columns, shape.rows - 1))]}
        }
        model["transform"] = model["transform"][: 2 + ("logistic" in transforms)]
    select: Keys = {"by": "brier", "blend": 4}
    if is_rare:
        select |= {"by": "roc_auc", "score": "balanced_accuracy", "cutoff": "tuned"}
    elif is_uneven(shape.class_sizes):
        model["priors"], select["score"] = ["data", "uniform"], "balanced_accuracy"
    return model, select
