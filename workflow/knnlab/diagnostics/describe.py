"""What the data set alone says about how a score should be read."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Numbers
from knnlab.features.assemble import Dataset
from knnlab.finding import Finding
from knnlab.io.spelling import is_number
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.kinds import MAX_GRADES
from knnlab.schema.label_lists import split_labels
from knnlab.schema.task import FEW_CLASSES
from knnlab.text.phrases import compose_count, compose_list, format_option, shorten
from knnlab.text.translation import compose

_MIN_VARIED = 5  # Fewer values that differ from the usual one could be worked out from the mean.
_MAX_COLUMNS_TO_DROP = 8  # In advice.
# The matrix is transposed in tiles that fit the processor's cache.
_TILE_ROWS = 1024
_TILE_COLUMNS = 32


@dataclass(frozen=True)
class FeatureSummary:
    """The statistics of one feature over the rows of `data.path`."""

    name: str
    kind: str
    missing: int  # The number of missing values.
    constant: bool
    categories: int | None = None  # Their number, without the missing one.
    mean: float | None = None
    deviation: float | None = None
    shareable: bool = False  # Whether the mean and the deviation give no cell away.


def summarize_features(data: Dataset) -> list[FeatureSummary]:
    """Return the summary of each feature, if the rows are a dense table."""
    if not _is_dense_table(data.schema):
        return []
    values = data.features.values[: (~data.rows.from_test_file).sum()]
    summaries: list[FeatureSummary] = []
    for first_column in range(0, values.shape[1], _TILE_COLUMNS):
        span = slice(first_column, first_column + _TILE_COLUMNS)
        strip = values[:, span]
        columns = np.empty(strip.shape[::-1], strip.dtype)
        for first_row in range(0, len(strip), _TILE_ROWS):
            rows = slice(first_row, first_row + _TILE_ROWS)
            columns[:, rows] = strip[rows].T
        summaries += map(_summarize_feature, data.schema.features[span], columns)
    return summaries


def _is_dense_table(schema: Schema) -> bool:
    return schema.column_types.has_own_features and not schema.is_sparse


def _summarize_feature(feature: Feature, values: Numbers) -> FeatureSummary:
    if feature.kind == "category":
        return _summarize_category(feature, values)
    is_missing = np.isnan(values)
    present = values[~is_missing] if is_missing.any() else values
    if not len(present):
        return FeatureSummary(feature.name, feature.kind, missing=len(values), constant=True)
    low = float(present.min())
    high = float(present.max())
    scale = max(abs(low), abs(high)) or 1  # So that the squares cannot overflow.
    scaled = np.divide(present, scale, dtype=np.float64)
    mean = float(scaled.mean())
    scaled -= mean
    deviation = float(np.sqrt(np.square(scaled, out=scaled).mean()))
    # If nearly all values are equal, the median of the first few is that value.
    usual = np.sort(present[: 2 * _MIN_VARIED - 1])[min(_MIN_VARIED, len(present)) - 1]
    return FeatureSummary(
        feature.name,
        feature.kind,
        missing=len(values) - len(present),
        constant=low == high,
        mean=mean * scale,
        deviation=deviation * scale,
        shareable=int(np.count_nonzero(present != usual)) >= _MIN_VARIED,
    )


def _summarize_category(feature: Feature, codes: Numbers) -> FeatureSummary:
    n_categories = len(feature.categories)
    n_missing = 0
    if "" in feature.categories:
        n_categories -= 1
        n_missing = int((codes == feature.categories.index("")).sum())
    is_constant = bool(codes.min() == codes.max())
    return FeatureSummary(feature.name, "category", n_missing, is_constant, n_categories)


def list_findings(
    data: Dataset, summaries: list[FeatureSummary], dropped: list[str]
) -> list[Finding]:
    """Return all findings on the data. `dropped` is `data.drop`, which any advice must keep."""
    findings = [
        _report_left_out(data.schema),
        _report_missing_values(data, summaries, dropped),
        *data.findings,
        _report_numbers_as_classes(data),
        _report_joined_labels(data.schema),
        _report_numbers_as_categories(data.schema),
        _report_constant_features(data.schema, summaries),
    ]
    return [finding for finding in findings if finding]


def _report_left_out(schema: Schema) -> Finding | None:
    if not schema.left_out:
        return None
    columns = (
        compose("{name} ({detail})", name=shorten(name, 30), detail=compose(reason))
        for name, reason in schema.left_out.items()
    )
    advice = []
    if not schema.cuts and schema.left_out.keys() != set(schema.free_text):
        advice.append(compose("to use a column, list it in data.features"))
    if schema.free_text and schema.cuts:
        option = format_option("data.text", schema.names + schema.free_text)
        advice.append(compose("{option} uses that text too", option=option))
    elif schema.free_text:
        option = format_option("data.text", schema.free_text)
        advice.append(compose("{option} uses that text instead", option=option))
    statement = compose("The run left out {columns}.", columns=compose_list(columns, 12))
    return Finding("left_out", statement, tuple(advice))


def _report_missing_values(
    data: Dataset, summaries: list[FeatureSummary], dropped: list[str]
) -> Finding | None:
    incomplete = [summary for summary in summaries if summary.missing]
    places = [
        compose("{name} ({n:,})", name=shorten(summary.name), n=summary.missing)
        for summary in incomplete
    ]
    n_in_test_file = 0
    if _is_dense_table(data.schema):
        n_in_test_file = int(np.isnan(data.features.values[data.rows.from_test_file]).sum())
    if n_in_test_file:
        places.append(compose("{name} ({n:,})", name=compose("the test file"), n=n_in_test_file))
    if not places:
        return None

    kinds = {summary.kind for summary in incomplete}
    if "category" not in kinds:
        template = (
            "Values are missing in {places}; a missing number is replaced by the training rows' "
            "median."
        )
    elif kinds == {"category"} and not n_in_test_file:
        template = (
            "Values are missing in {places}; a missing category counts as a separate category."
        )
    else:
        template = (
            "Values are missing in {places}; a missing number is replaced by the training rows' "
            "median and a missing category counts as a separate category."
        )
    n_rows = int((~data.rows.from_test_file).sum())
    mostly_missing = [summary.name for summary in incomplete if 2 * summary.missing > n_rows]
    advice = []
    if 0 < len(mostly_missing) <= min(_MAX_COLUMNS_TO_DROP, len(summaries) - 1):
        option = format_option("data.drop", dropped + mostly_missing)
        advice.append(
            compose("{option} leaves out the columns that are mostly missing", option=option)
        )
    return Finding("missing_values", compose(template, places=compose_list(places)), tuple(advice))


def _report_numbers_as_classes(data: Dataset) -> Finding | None:
    """Report many classes that are numbers, if some are as rare as a measurement's values are."""
    schema = data.schema
    sizes = data.class_sizes
    if len(sizes) <= FEW_CLASSES or min(sizes) > 1 or not all(map(is_number, schema.classes)):
        return None
    statement = compose(
        "The {n:,} numbers in {column} are treated as classes, so a near miss counts as wrong.",
        n=len(sizes),
        column=shorten(schema.label),
    )
    option = format_option("data.task", "regression")
    advice = compose("if they are amounts, use {option}", option=option)
    return Finding("numbers_as_classes", statement, (advice,))


def _report_joined_labels(schema: Schema) -> Finding | None:
    """Report classes such as a;b, whose parts are classes too."""
    classes = set(schema.classes) if schema.task == "classification" else set()
    for separator, separator_name in {";": "semicolon", "|": "bar", ",": "comma"}.items():
        parts = (split_labels(name, separator) for name in classes)
        n_joined = sum(len(labels) > 1 and classes.issuperset(labels) for labels in parts)
        if n_joined > 1:
            statement = compose(
                "{n:,} classes of {column} are other classes joined by "
                "“{separator}”, and each is treated as a class of its own.",
                n=n_joined,
                column=shorten(schema.label),
                separator=separator,
            )
            option = format_option("data.label_separator", separator_name)
            advice = compose("if a row may have several labels, use {option}", option=option)
            return Finding("joined_labels", statement, (advice,))
    return None


def _report_numbers_as_categories(schema: Schema) -> Finding | None:
    names = []
    for feature in schema.features:
        n_numbers = sum(map(is_number, feature.categories))
        if MAX_GRADES < n_numbers < len(set(feature.categories) - {""}):
            names.append(feature.name)
    if not names:
        return None
    statement = compose(
        "The numbers in {columns} are mixed with text, so they are treated as "
        "unordered categories.",
        columns=compose_list(names),
    )
    advice = (compose("if that text marks a missing value, list it in data.missing"),)
    return Finding("numbers_as_categories", statement, advice)


def _report_constant_features(schema: Schema, summaries: list[FeatureSummary]) -> Finding | None:
    names = [summary.name for summary in summaries if summary.constant]
    if not names or schema.picture or schema.bit_lengths:  # Some pixels or bits usually are.
        return None
    features = compose_count(len(names), "feature")
    statement = compose(
        "All rows have the same value in {features} ({names}).",
        features=features,
        names=compose_list(names),
    )
    return Finding("constant_feature", statement)
