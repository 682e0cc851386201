"""The checks of the candidates, and of the one that was selected."""

import numpy as np

from knnlab.finding import Finding
from knnlab.methods.candidates import METRIC_OF_PARAMETER
from knnlab.records.splitting import SplitResult, SplitSizes
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_clauses, mark
from knnlab.store.records import read_result
from knnlab.text.phrases import format_list, format_option, shorten

_DOMINANT_SHARE_OF_VARIANCE = 0.9
_DEVIATION_OF_CATEGORY = 0.5  # A category's column varies about as much as a coin.
# For each metric, the statement and the advice if it follows a scaling.
_SCALED_ANGLES = {
    "cosine": (
        mark("The cosine distance was measured after {scaling} scaling, which changes the angles."),
        mark("embeddings and word counts usually do better with {option}"),
    ),
    **dict.fromkeys(
        ("correlation", "spearman"),
        (
            mark("The rows were correlated after {scaling} scaling, which changes their shapes."),
            mark("features in one unit, such as spectra, usually do better with {option}"),
        ),
    ),
}


def check_unscaled_features(results: Results) -> Finding | None:
    """Report a feature that, without scaling, all but decides the distance."""
    features = results.description.features
    distance = results.final_model.first.distance
    ignores_scales = distance.is_encoded or distance.metric in ("mahalanobis", "hamming", "jaccard")
    if distance.scaling != "none" or ignores_scales or len(features) < 2 or results.learnt_distance:
        return None
    deviations = np.array(
        [
            _DEVIATION_OF_CATEGORY if feature.kind == "category" else feature.deviation or 0
            for feature in features
        ]
    )
    variances = (deviations / (deviations.max() or 1)) ** 2  # Dividing first avoids overflow.
    if variances.max() <= _DOMINANT_SHARE_OF_VARIANCE * variances.sum():
        return None
    statement = fill(
        "Without scaling, {feature} holds {share:.1%} of the variance and dominates the distance.",
        feature=shorten(features[variances.argmax()].name),
        share=variances.max() / variances.sum(),
    )
    advice = []
    if "zscore" not in results.tried["scaling"]:
        advice.append(fill("try {option}", option=format_option("model.scaling", "zscore")))
    return Finding("unscaled_features", statement, tuple(advice))


def check_scaled_cosine(results: Results) -> Finding | None:
    """Report a cosine or a correlation that was taken between scaled numbers."""
    distance = results.final_model.first.distance
    has_numbers = results.schema.column_types.is_numeric.any()
    is_scaled = has_numbers and distance.scaling not in ("none", "series")
    if distance.metric not in _SCALED_ANGLES or not is_scaled or distance.is_encoded:
        return None
    statement, typical_advice = _SCALED_ANGLES[distance.metric]
    statement = fill(statement, scaling=distance.scaling)
    advice = []
    if "none" not in results.tried["scaling"]:
        option = format_option("model.scaling", "none")
        advice.append(fill(typical_advice, option=option))
    return Finding("scaled_cosine", statement, tuple(advice))


def check_covariance(results: Results) -> Finding | None:
    """Report a Mahalanobis distance whose covariance is singular in the first split."""
    distance = results.split_models[0].first.distance
    if distance.metric != "mahalanobis":
        return None
    preprocessor = results.load_preprocessing(distance).get_preprocessor(results.splits[0])
    assert preprocessor.whitening
    rank = preprocessor.whitening.n_axes
    n_columns = len(preprocessor.whitening.columns)  # Those that vary.
    if not distance.learns_map:  # A category's columns add up to 1, which is no surprise.
        n_columns -= int(preprocessor.types.is_categorical.sum())
    if rank >= n_columns:
        return None
    statement = fill(
        "The covariance is singular: the training rows vary in only {rank:,} of {n:,} directions, "
        "and the Mahalanobis distance ignores the others.",
        rank=rank,
        n=n_columns,
    )
    advice = []
    if rank + 1 >= len(results.splits[0].train) and not distance.learns_map:
        option = format_option("model.transform", "pca")
        template = "with so few rows, all of them are equally far apart, so try {option}"
        advice.append(fill(template, option=option))
    return Finding("singular_covariance", statement, tuple(advice))


def check_jaccard_counts(results: Results) -> Finding | None:
    """Report a Jaccard distance between rows that hold other numbers than 0 and 1."""
    is_binary = read_result(results.inputs["split"], SplitResult).column_use.is_binary
    if is_binary or "jaccard" not in results.tried["metric"]:
        return None
    statement = fill(
        "The Jaccard distance asks only whether a value is 0, so all other values counted as 1."
    )
    return Finding("jaccard_counts", statement)


def check_unused_parameters(results: Results) -> Finding | None:
    """Report a metric's parameter that was set, although that metric was not tried."""
    for key, metric in METRIC_OF_PARAMETER.items():
        if results.settings.model[key] and metric not in results.tried["metric"]:
            template = "model.{key} had no effect, since it is for the metric {metric}."
            return Finding("unused_parameter", fill(template, key=key, metric=metric))
    return None


def check_dropped_ks(results: Results) -> Finding | None:
    """Report the values of k that some split has too few training rows for."""
    before_editing = results.settings.dropped_ks
    after_editing = sorted({results.candidates[i].k for i in results.selection.dropped})
    if before_editing and after_editing:
        template = (
            "Some values of k were not tried: k = {ks} is larger than the smallest training set, "
            "and k = {edited_ks} is larger than the smallest one after editing."
        )
    elif before_editing:
        template = (
            "Some values of k were not tried: k = {ks} is larger than the smallest training set."
        )
    elif after_editing:
        template = (
            "Some values of k were not tried: k = {edited_ks} is larger than the smallest "
            "training set after editing."
        )
    else:
        return None
    statement = fill(template, ks=format_list(before_editing), edited_ks=format_list(after_editing))
    return Finding("k_dropped", statement)


def check_dropped_dimensions(results: Results) -> Finding | None:
    """Report the values of `model.dimensions` that some split's transform cannot give."""
    lists = [
        fill("{values} for {transform}", values=format_list(values), transform=transform)
        for transform, values in results.settings.dropped_dimensions.items()
    ]
    if not lists:
        return None
    statement = fill(
        "Some values of model.dimensions were not tried, because the training data does not "
        "allow them: {lists}.",
        lists=join_clauses(lists),
    )
    return Finding("dimensions_dropped", statement)


def check_k_at_edge(results: Results) -> Finding | None:
    """Report that the largest k was selected, if the data allows a larger one."""
    ks = results.grid.ks
    k = results.final_model.first.k
    if len(ks) < 2 or k != ks[-1]:
        return None
    n_rows = read_result(results.inputs["folds"], SplitSizes).smallest_training_set
    largest_k = min(2 * k + 1, n_rows)
    if largest_k < k + 2:
        return None
    step = 2 * (1 + largest_k // 100)  # It keeps k odd, and the values to 50 or so.
    option = format_option("model.k", f"1:{step}:{largest_k}")
    statement = fill("The selected k, {k}, is the largest that was tried.", k=k)
    return Finding("k_at_edge", statement, (fill("{option} tries larger ones", option=option),))
