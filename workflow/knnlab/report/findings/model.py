"""The checks of the candidates, and of the one that was selected."""

import numpy as np

from knnlab.finding import Finding
from knnlab.records.splitting import SplitSizes
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.store.records import read_result
from knnlab.text.phrases import format_list, format_option, shorten

_DOMINANT_SHARE_OF_VARIANCE = 0.9
_DEVIATION_OF_CATEGORY = 0.5  # A category's column varies about as much as a coin.


def check_unscaled_features(results: Results) -> Finding | None:
    """Report a feature that, without scaling, all but decides the distance."""
    features = results.description.features
    is_scaled = results.final_model.first.distance.scaling != "none"
    if is_scaled or len(features) < 2 or results.learnt_distance:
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
    """Report a cosine that was taken between scaled numbers."""
    distance = results.final_model.first.distance
    has_numbers = results.schema.column_types.is_numeric.any()
    if distance.metric != "cosine" or distance.scaling == "none" or not has_numbers:
        return None
    statement = fill(
        "The cosine distance was measured after {scaling} scaling, which changes the angles.",
        scaling=distance.scaling,
    )
    advice = []
    if "none" not in results.tried["scaling"]:
        option = format_option("model.scaling", "none")
        advice.append(
            fill("embeddings and word counts usually do better with {option}", option=option)
        )
    return Finding("scaled_cosine", statement, tuple(advice))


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
        lists="; ".join(lists),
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
