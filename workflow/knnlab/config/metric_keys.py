"""What `model.metric` implies for the other keys, and which keys and data cannot go with it."""

from knnlab.config.presets import DataShape, Keys, Preset
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.methods.metrics import get_metric
from knnlab.methods.transforms import TRANSFORMS, list_learnt

_WINDOWS = [0.0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25]  # Those that are tuned by default.
_NO_WINDOW = 1.0
_DEFAULT_P = 2.0
_CORRELATIONS = ("correlation", "spearman")
_NOT_FOR_TEXT = (*_CORRELATIONS, "hamming", "mahalanobis")


def list_metrics(model: Keys) -> list[str]:
    """Return the metrics of a resolved `model` section, before and after a transform."""
    after_maps = model["transform_metric"] if list_learnt(model["transform"]) else None
    return list(dict.fromkeys([*model["metric"], *(after_maps or [])]))


def adapt_preset(preset: Preset, metrics: list[str]) -> Preset:
    """Return the preset without the learnt maps and the planes that the metrics cannot use."""
    model = dict(preset.model)
    if "transform" in model and not any(map(_gains_from_maps, metrics)):
        model["transform"] = [name for name in model["transform"] if not TRANSFORMS[name].is_learnt]
    if "estimate" in model and not all(map(_has_coordinates, metrics)):
        model |= {"estimate": ["mean"], "linear_weights": None, "ridge": [0.1]}
    return Preset(model, preset.select)


def _has_coordinates(metric: str) -> bool:
    return get_metric(metric).compares == "coordinates"


def _gains_from_maps(metric: str) -> bool:
    """Whitening would undo a map, and a caller's function knows only the columns as they are."""
    return _has_coordinates(metric) and not (get_metric(metric).whitens or callable(metric))


def fill_metric_keys(model: Keys, given: Keys, can_tune: bool) -> Keys:
    """Return the section with the defaults of `p`, `window` and `scaling` that its metrics need."""
    metrics = list_metrics(model)
    model = dict(model)
    if "minkowski" in metrics:
        model["p"] = model["p"] or [_DEFAULT_P]
    if "dtw" in metrics:
        model["window"] = model["window"] or (_WINDOWS if can_tune else [_NO_WINDOW])
    if "scaling" not in given and not any(get_metric(name).is_scaled for name in metrics):
        model["scaling"] = ["none"]
    return model


def check_metric_keys(config: Config, model: Keys) -> None:
    """Raise an error for the first resolved setting that cannot go with the metrics."""
    metrics = list_metrics(model)
    if "dtw" in metrics and config.data.series is False:
        raise KnnlabError("model.metric: dtw is for series, but data.series is false. Remove one.")
    if "precomputed" in metrics:
        _refuse_keys_that_need_features(config, model)
    if metrics == ["jaccard"] and "none" not in model["scaling"]:
        raise KnnlabError(
            "The metric jaccard asks only whether each value is 0, which model.scaling would "
            "change. Remove that key."
        )
    learnt = list_learnt(model["transform"])
    after_maps = model["transform_metric"] or model["metric"]
    if learnt and not any(map(_has_coordinates, after_maps)):
        raise KnnlabError(
            f"The metric {after_maps[0]} cannot follow model.transform: {learnt[0]}, which makes "
            "new columns of numbers. Remove the transform, or set model.transform_metric to "
            "euclidean."
        )
    without_coordinates = [name for name in metrics if not _has_coordinates(name)]
    if without_coordinates and "linear" in model.get("estimate", []):
        raise KnnlabError(
            f"model.estimate: linear fits a plane to the rows' coordinates, which the metric "
            f"{without_coordinates[0]} does not have. Use mean or median."
        )


def _refuse_keys_that_need_features(config: Config, model: Keys) -> None:
    is_set = {
        "another metric": model["metric"] != ["precomputed"],
        "model.scaling": model["scaling"] != ["none"],
        "model.transform": model["transform"] != ["none"],
        "model.terms": model["terms"],
        "data.text": config.data.text,
        "data.series": config.data.series,
        "the key rivals": set(config.rivals) - {"auto"},
        "ablation.drop_each_feature": config.ablation and config.ablation.drop_each_feature,
    }
    for key, value in is_set.items():
        if value:
            raise KnnlabError(
                f"With model.metric: precomputed the data holds distances, but {key} needs "
                "features. Remove it."
            )


def check_metrics_suit_data(model: Keys, shape: DataShape) -> None:
    """Raise an error for the first resolved setting that cannot apply to data of that shape."""
    for key, value in (("scaling", "series"), ("transform", "slope")):
        if value in model[key] and shape.kind != "series":
            raise KnnlabError(
                f"model.{key}: {value} is for time series. If each row is one, set data.series to "
                "true."
            )
    columns = shape.columns
    for metric in model["metric"]:
        if shape.kind == "text" and metric in _NOT_FOR_TEXT:
            raise KnnlabError(
                f"The metric {metric} needs a fixed set of columns, and this is text. Use cosine "
                "or jaccard."
            )
        if metric in _CORRELATIONS and (columns.has_categories or columns.n_numeric < 2):
            raise KnnlabError(
                f"The metric {metric} correlates the values of two rows, so it needs two or more "
                "features, all of them numbers. Choose those in data.features, or another metric."
            )
        if metric == "jaccard" and not (columns.is_binary or columns.mostly_zero):
            raise KnnlabError(
                "The metric jaccard needs columns of 0 and 1, or counts that are mostly 0, and "
                "these features hold other numbers. Convert them, or use another metric."
            )
