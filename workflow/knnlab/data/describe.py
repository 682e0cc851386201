"""What the data set alone says about how a score should be read."""

from dataclasses import dataclass

import numpy as np

from knnlab.data.assemble import Dataset
from knnlab.data.schema import Feature
from knnlab.finding import Finding
from knnlab.knn.types import Numbers
from knnlab.text import count, listing, shorten

_IMBALANCE = 5


@dataclass(frozen=True)
class FeatureSummary:
    """Over the rows of `data.path`. It holds no single row's value, so that it can be shared."""

    name: str
    kind: str
    missing: int
    constant: bool
    categories: int | None = None
    mean: float | None = None
    deviation: float | None = None


def _summarize(feature: Feature, values: Numbers) -> FeatureSummary:
    name, categories = feature.name, feature.categories
    if feature.kind == "category":
        missing = int((values == categories.index("")).sum()) if "" in categories else 0
        named = len(categories) - ("" in categories)
        return FeatureSummary(name, "category", missing, bool(values.min() == values.max()), named)
    known = values[~np.isnan(values)] if values.dtype.kind == "f" else values
    if not len(known):
        return FeatureSummary(name, feature.kind, len(values), True)
    low, high = float(known.min()), float(known.max())
    size = max(abs(low), abs(high)) or 1
    units = np.divide(known, size, dtype=np.float64)
    mean, deviation = float(units.mean()) * size, float(units.std()) * size
    return FeatureSummary(
        name, feature.kind, len(values) - len(known), low == high, None, mean, deviation
    )


def summarize(data: Dataset) -> list[FeatureSummary]:
    values, features = (
        data.features.values[: (~data.rows.from_test_file).sum()],
        data.schema.features,
    )
    return [
        _summarize(feature, column)
        for start in range(0, len(features), 32)
        for feature, column in zip(
            features[start : start + 32], values[:, start : start + 32].T.copy(), strict=True
        )
    ]


def findings(data: Dataset, summaries: list[FeatureSummary]) -> list[Finding]:
    found, schema = [], data.schema
    if schema.left_out:
        columns = listing(
            (f"{shorten(name, 30)} ({why})" for name, why in schema.left_out.items()), 12
        )
        found.append(
            Finding("left_out", f"Left out: {columns}; data.features brings columns back.")
        )
    gaps = [f"{shorten(s.name)} ({s.missing:,})" for s in summaries if s.missing]
    in_test = int(np.isnan(data.features.values[data.rows.from_test_file]).sum())
    if gaps or in_test:
        places = listing(gaps + [f"the test file ({in_test:,})"] * bool(in_test))
        found.append(
            Finding(
                "missing_values",
                f"Values are missing in {places}; a missing number takes the training rows' "
                "median and a missing category is one of its own, so drop a column that is "
                "mostly missing with data.drop.",
            )
        )
    if data.unlabelled:
        found.append(
            Finding(
                "unlabelled_rows",
                f"Left out for want of a label: {count(data.unlabelled, 'row')}; to classify "
                "them, name their file as predict.path.",
            )
        )
    if constant := [s.name for s in summaries if s.constant]:
        found.append(
            Finding(
                "constant_feature",
                f"The same in every row, and so of no help: {count(len(constant), 'feature')} "
                f"({listing(constant)}); data.drop leaves features out.",
            )
        )
    sizes = np.bincount(data.rows.labels[~data.rows.from_test_file])
    commonest, rarest = sizes.argmax(), np.where(sizes, sizes, np.inf).argmin()
    if sizes[commonest] > _IMBALANCE * sizes[rarest]:
        found.append(
            Finding(
                "imbalance",
                f"Class {shorten(schema.classes[commonest])} has {count(sizes[commonest], 'row')} "
                f"and class {shorten(schema.classes[rarest])} only {sizes[rarest]:,}, so accuracy "
                "flatters: read each class's recall, and consider model.priors: uniform with "
                "select.score: balanced_accuracy.",
            )
        )
    return found
