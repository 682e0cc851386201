"""What the `model` and `select` keys are where the user leaves them unset."""

from dataclasses import dataclass
from typing import Any

from knnlab.common.conventions import is_uneven
from knnlab.common.limits import MOST_RAMPS, WIDE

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
    "text": {"scaling": ["none"], "metric": ["cosine"], "terms": ["words"]},
    "pictures": {"scaling": ["none"]},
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
    """All that may be known of a table before anything is learnt from it.

    `columns` counts a category once for each value. `class_sizes` count the labelled rows. `rows`
    are those of the smallest part that is trained on, and `outer_rows` of the smallest outer part.
    Its `kind` is a key of `OF_KIND`.
    """

    numbers: int = 1
    columns: int = 1
    class_sizes: tuple[int, ...] = (1, 1)
    rows: int = 10**9
    outer_rows: int = 1
    kind: str = "table"


def auto(shape: Shape) -> tuple[Keys, Keys]:
    """The `model` keys and the `select` keys."""
    transforms = ["none", "nca_diagonal", "nca"]
    transforms += ["nca_piecewise"] * (0 < 3 * shape.numbers <= MOST_RAMPS - shape.columns)
    transforms += ["logistic"] * (len(shape.class_sizes) <= _MOST_LOGISTIC_CLASSES)
    transforms += ["top_features", "lda"] * (shape.columns > WIDE)
    is_rare = is_uneven(shape.class_sizes) and len(shape.class_sizes) == 2
    model: Keys = {
        "k": [k for k in _KS + _KS_FOR_RARE * is_rare if k <= shape.rows],
        "weights": ["uniform", "inverse_square", "triangular", "softmax"],
        "scaling": ["zscore"],
        "metric": ["euclidean", "manhattan"],
        "transform": transforms,
        "transform_metric": ["euclidean"],
    }
    model |= OF_KIND[shape.kind]
    if shape.kind == "text":
        model |= _AUTO_FOR_TEXT | {
            "dimensions": {"pca": [max(1, min(WIDE, shape.columns, shape.rows - 1))]}
        }
        model["transform"] = model["transform"][: 2 + ("logistic" in transforms)]
    select: Keys = {"by": "brier", "blend": 4}
    if is_rare:
        select |= {"by": "roc_auc", "score": "balanced_accuracy", "cutoff": "tuned"}
    elif is_uneven(shape.class_sizes):
        model["priors"], select["score"] = ["data", "uniform"], "balanced_accuracy"
    return model, select
