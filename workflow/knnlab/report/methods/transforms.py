"""The words for a fitted transform, and for what narrowed a wide table before it."""

import numpy as np

from knnlab.limits import MOST_GRADIENT_COLUMNS, MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import DistanceSpec
from knnlab.methods.transforms import TRANSFORMS
from knnlab.model_selection.fitted_model import FittedMember, FittedModel
from knnlab.preprocess.preprocessor import encode_for_map
from knnlab.preprocess.zeros import count_nonzero
from knnlab.report.results import Results
from knnlab.report.sentences import fill, translate
from knnlab.text.phrases import format_count

# The most columns that each transform learns from, by how it narrows a table that has more.
_LIMITS_BY_PCA = {
    "lda": WIDE_TABLE_COLUMNS,
    "nca": WIDE_TABLE_COLUMNS,
    "gradient": MOST_GRADIENT_COLUMNS,
}
_LIMITS_BY_FILTER = {
    "nca_diagonal": WIDE_TABLE_COLUMNS,
    "gradient_diagonal": MOST_GRADIENT_COLUMNS,
    "gradient_piecewise": MOST_GRADIENT_COLUMNS,
}
_CELLS_AT_ONCE = 2**22


def name_transform(results: Results, distance: DistanceSpec) -> str:
    """Return a phrase for what the transform does to this kind of data."""
    if distance.terms and distance.transform == "pca":
        return fill("latent semantic analysis")
    if distance.transform == "top_features" and results.task != "classification":
        return fill("keeping the features that correlate most with the target")
    return translate(TRANSFORMS[distance.transform].description)


def describe_transform(results: Results, distance: DistanceSpec) -> str:
    """Return a phrase for one member's transform, with the dimensions that were asked for."""
    transform = name_transform(results, distance)
    if distance.dimensions is None:
        return fill("after {transform}", transform=transform)
    if isinstance(distance.dimensions, float):
        return fill(
            "after {transform} ({share:.0%} of the variance)",
            transform=transform,
            share=distance.dimensions,
        )
    dimensions = format_count(distance.dimensions, "dimension")
    return fill("after {transform} ({dimensions})", transform=transform, dimensions=dimensions)


def describe_narrowing(results: Results) -> list[str]:
    """Return how the saved model's members narrowed a wide table before they learnt a map."""
    if not any(member.distance.learns_map for member in results.final_model.members):
        return []
    model = results.saved_model.fitted
    sentences = (_describe_member_narrowing(results, model, member) for member in model.members)
    return list(dict.fromkeys(sentence for sentence in sentences if sentence))


def _describe_member_narrowing(
    results: Results, model: FittedModel, member: FittedMember
) -> str | None:
    linear_map = member.preprocessor.linear_map
    if linear_map is None:
        return None
    name = member.candidate.distance.transform
    transform = name_transform(results, member.candidate.distance)
    n_mapped = len(np.unique(linear_map.columns))
    if name in _LIMITS_BY_PCA and n_mapped > _LIMITS_BY_PCA[name]:
        return fill(
            "Before the transform ({transform}), the {n:,} columns were reduced to at most "
            "{n_kept} principal components.",
            transform=transform,
            n=n_mapped,
            n_kept=_LIMITS_BY_PCA[name],
        )
    if name not in (*_LIMITS_BY_FILTER, "nca_piecewise"):
        return None

    n_columns, n_numeric = _count_used_columns(model, member)
    if name in _LIMITS_BY_FILTER:
        n_kept = _LIMITS_BY_FILTER[name]
    else:  # Each number becomes up to four ramps.
        n_kept = n_mapped if n_columns + 3 * n_numeric > MOST_RAMPS else n_columns
    if n_kept >= n_columns:
        return None
    fields = {"transform": transform, "n": n_columns, "n_kept": n_kept}
    if results.task == "classification":
        return fill(
            "Before the transform ({transform}), a filter kept the {n_kept} of {n:,} columns with "
            "the highest ANOVA F.",
            **fields,
        )
    return fill(
        "Before the transform ({transform}), a filter kept the {n_kept} of {n:,} columns that "
        "correlate most with the target.",
        **fields,
    )


def _count_used_columns(model: FittedModel, member: FittedMember) -> tuple[int, int]:
    """Return how many of the columns that a member's transform saw are not all zero.

    The second number counts only the numeric ones.
    """
    preprocessor = member.preprocessor
    types = preprocessor.types
    n_rows = len(model.y)
    step = n_rows if types.is_text else max(1, _CELLS_AT_ONCE // types.n_encoded)
    counts = []
    for start in range(0, n_rows, step):
        features = model.rows[start : start + step]
        rows = encode_for_map(features, types, preprocessor.scaler, preprocessor.distance.scaling)
        counts.append(count_nonzero(rows))
    is_used = np.any(counts, axis=0)
    return int(is_used.sum()), int(is_used[: types.is_numeric.sum()].sum())


def keeps_distances(model: FittedModel, member: FittedMember) -> bool:
    """Return whether a member's map only reorders or rotates all the columns."""
    distance = member.candidate.distance
    linear_map = member.preprocessor.linear_map
    if linear_map is None or distance.transform not in ("pca", "top_features"):
        return False
    n_columns, _ = _count_used_columns(model, member)
    return distance.metric == "euclidean" and linear_map.n_axes == n_columns
