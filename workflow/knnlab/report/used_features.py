"""Which features the final model uses, and how often the folds selected each of them."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Bools
from knnlab.model_selection.split_maps import map_columns_to_features
from knnlab.report.results import Results

_MOST_LISTED = 50


@dataclass(frozen=True)
class UsedFeatures:
    """The final model uses `n_used` of the `n_features`.

    `listed` has the most important of those, each with the number of folds that selected it.
    """

    n_used: int
    n_features: int
    listed: list[tuple[str, int]]


def find_used_features(results: Results) -> Bools:
    """Return whether some member of the saved model takes each feature, or each term."""
    saved = results.saved_model
    is_used = np.zeros(len(saved.schema.column_names), dtype=bool)
    for member in saved.fitted.members:
        preprocessor = member.preprocessor
        if preprocessor.linear_map:
            feature_of_column = map_columns_to_features(preprocessor.types)
            is_used[feature_of_column[preprocessor.linear_map.columns]] = True
        elif results.is_text:
            is_used |= preprocessor.scaler.scale != 0  # Terms of another kind have no weight.
        else:
            is_used[:] = True
    if not results.is_text:
        return is_used
    # The saved model lacks the terms that only a test file has.
    used_terms = {saved.schema.terms[column] for column in np.flatnonzero(is_used).tolist()}
    return np.array([term in used_terms for term in results.schema.terms])


def list_used_features(results: Results) -> UsedFeatures:
    """Return the features that the final model uses, the most important first."""
    importance = results.importance
    names = results.schema.column_names
    order = np.argsort(-importance.mean, kind="stable")
    used = order[find_used_features(results)[order]].tolist()
    listed = [
        (names[feature], int(importance.n_selected[feature])) for feature in used[:_MOST_LISTED]
    ]
    return UsedFeatures(len(used), len(names), listed)
