"""The names that MATLAB and scikit-learn have for knnlab's values.

A name belongs here only if it means exactly the same. That rules out `recall_macro`, which unlike
the balanced accuracy counts a class that is predicted but has no rows, and `matthews_corrcoef`,
which differs from `mcc` if there are more than two classes.
"""

from typing import Any

_METRICS = {
    "cityblock": "manhattan",
    "l1": "manhattan",
    "l2": "euclidean",
    "chebychev": "chebyshev",
    "infinity": "chebyshev",
    "tanimoto": "jaccard",
}
_SCORES = {
    "f1_macro": "macro_f1",
    "f1_micro": "micro_f1",
    "recall": "sensitivity",
    "roc_auc_ovr": "roc_auc",
    # scikit-learn negates a loss in order to maximize it, which selects the same model.
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
# For each config key, this gives knnlab's name for each alias.
ALIASES = {
    "model.metric": _METRICS,
    "model.transform_metric": _METRICS,
    "model.weights": {
        "equal": "uniform",
        "distance": "inverse",
        "squaredinverse": "inverse_square",
    },
    "model.scaling": {"standard": "zscore"},
    "model.priors": {"empirical": "data"},
    "select.score": _SCORES,
    "select.by": _SCORES,
}


def resolve_alias(key: str, value: Any) -> Any:
    """Return knnlab's name if the value is an alias under that key, and else the value as it is."""
    if not isinstance(value, str):
        return value
    return ALIASES.get(key, {}).get(value.strip().lower(), value)
