"""What the data set alone says about how a score should be read."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Numbers
from knnlab.diagnostics.finding import Finding
from knnlab.features.assemble import Dataset
from knnlab.io.spelling import is_number
from knnlab.schema.columns import Feature
from knnlab.schema.kinds import MOST_GRADES
from knnlab.text.phrases import format_count, format_list, format_option, shorten

_LEAST_VARIED = 5  # Fewer values that differ from the usual one could be worked out from the mean.


@dataclass(frozen=True)
class FeatureSummary:
    """Over the rows of `data.path`. Only if `shareable` do its statistics give no cell away."""

    name: str
    kind: str
    missing: int
    constant: bool
    categories: int | None = None
    mean: float | None = None
    deviation: float | None = None
    shareable: bool = False


def _summarize(feature: Feature, values: Numbers) -> FeatureSummary:
    name, categories = feature.name, feature.categories
    if feature.kind == "category":
        missing = int((values == categories.index("")).sum()) if "" in categories else 0
        named = len(categories) - ("" in categories)
        return FeatureSummary(name, "category", missing, bool(values.min() == values.max()), named)
    gaps = np.isnan(values)
    known = values[~gaps] if gaps.any() else values
    if not len(known):
        return FeatureSummary(name, feature.kind, len(values), True)
    low, high = float(known.min()), float(known.max())
    size = max(abs(low), abs(high)) or 1
    units = np.divide(known, size, dtype=np.float64)
    mean = float(units.mean())
    units -= mean
    deviation = float(np.sqrt(np.square(units, out=units).mean()))
    usual = np.sort(known[: 2 * _LEAST_VARIED - 1])[min(_LEAST_VARIED, len(known)) - 1]
    return FeatureSummary(
        name,
        feature.kind,
        missing=len(values) - len(known),
        constant=low == high,
        mean=mean * size,
        deviation=deviation * size,
        shareable=int(np.count_nonzero(known != usual)) >= _LEAST_VARIED,
    )


def summarize(data: Dataset) -> list[FeatureSummary]:
    """None for text or sparse rows."""
    values = data.features.values[: (~data.rows.from_test_file).sum()]
    if data.schema.is_sparse:
        return []

    def some(start: int) -> list[FeatureSummary]:
        own, strip = data.schema.features[start : start + 32], values[:, start : start + 32]
        columns = np.empty(strip.shape[::-1], strip.dtype)
        for first in range(0, len(strip), 1024):
            columns[:, first : first + 1024] = strip[first : first + 1024].T
        return list(map(_summarize, own, columns))

    return [one for start in range(0, values.shape[1], 32) for one in some(start)]


def findings(data: Dataset, summaries: list[FeatureSummary], dropped: list[str]) -> list[Finding]:
    """`dropped` is `data.drop`, which advice must keep."""
    found, schema = [], data.schema
    if schema.left_out:
        columns = format_list(
            (f"{shorten(name, 30)} ({why})" for name, why in schema.left_out.items()), 12
        )
        ways = ["data.features brings columns back"] * (
            not schema.cuts and schema.left_out.keys() != {*schema.free_text}
        )
        if schema.free_text:
            ways.append(
                f"{format_option('data.text', schema.names * bool(schema.cuts) + schema.free_text)} "
                "classifies by the text "
                f"{'too' if schema.cuts else 'instead'}"
            )
        found.append(
            Finding("left_out", f"Left out: {columns}{''.join(f'; {way}' for way in ways)}.")
        )
    gaps = [f"{shorten(s.name)} ({s.missing:,})" for s in summaries if s.missing]
    in_test = (
        0
        if schema.is_sparse
        else int(np.isnan(data.features.values[data.rows.from_test_file]).sum())
    )
    if gaps or in_test:
        places = format_list(gaps + [f"the test file ({in_test:,})"] * bool(in_test))
        kinds = {own.kind == "category" for own in summaries if own.missing} | (
            {False} if in_test else set()
        )
        done = ["a missing number takes the training rows' median"] * (False in kinds)
        done += ["a missing category is one of its own"] * (True in kinds)
        rows = int((~data.rows.from_test_file).sum())
        if (
            0
            < len(mostly := [own.name for own in summaries if 2 * own.missing > rows])
            < min(9, len(summaries))
        ):
            done[-1] += (
                f"; {format_option('data.drop', dropped + mostly)} leaves out what is mostly missing"
            )
        found.append(
            Finding("missing_values", f"Values are missing in {places}; {' and '.join(done)}.")
        )
    found += data.findings
    mixed = [
        feature.name
        for feature in schema.features
        if MOST_GRADES
        < sum(map(is_number, feature.categories))
        < len(set(feature.categories) - {""})
    ]
    if mixed:
        found.append(
            Finding(
                "numbers_as_categories",
                f"The numbers in {format_list(mixed)} stand beside other text, so each is a category "
                "and none is nearer than another; if that text means no value, list it in "
                "data.missing.",
            )
        )
    if not schema.picture and (constant := [s.name for s in summaries if s.constant]):
        found.append(
            Finding(
                "constant_feature",
                f"The same in every row, and so of no help: {format_count(len(constant), 'feature')} "
                f"({format_list(constant)}).",
            )
        )
    return found
