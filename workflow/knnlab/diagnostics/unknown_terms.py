"""Finding test documents that have no term in common with their training rows."""

from knnlab.model_selection.split_scalers import SplitScalers
from knnlab.model_selection.splits import Splits


def count_rows_without_terms(splits: Splits, scalers: list[SplitScalers]) -> int:
    """Count the rows with no known term in some split, given each split's selected scalers."""
    rows: set[int] = set()
    for split, selected in zip(splits, scalers, strict=True):
        term_weights = selected.get_scaler(split).scale  # These are 0 for the unknown terms.
        has_no_term = selected.data.features[split.test] @ term_weights == 0
        rows.update(split.test[has_no_term].tolist())
    return len(rows)
