"""The one place where the `model` and `select` keys that the user left unset get their values."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from knnlab.config import dimensions, metric_keys
from knnlab.config.presets import DataShape, Keys, Preset, get_textbook_keys, make_auto_preset
from knnlab.config.schema import Config
from knnlab.config.task_keys import check_task_keys
from knnlab.errors import KnnlabError
from knnlab.methods.encoders import (
    DEFAULT_ENCODER,
    DEFAULT_FOR_IMAGES,
    DEFAULT_FOR_TEXT,
    NO_ENCODER,
    list_pretrained,
)
from knnlab.methods.scores import SCORES
from knnlab.methods.tasks import DEFAULT_SCORES, LearningTask
from knnlab.methods.transforms import list_learnt
from knnlab.records.splitting import ColumnUse

# For each rate that can constrain a cut-off, this gives the rate that is then maximized.
OTHER_RATE = {
    "sensitivity": "specificity",
    "specificity": "sensitivity",
    "precision": "sensitivity",
}
_SELECT_DEFAULTS: Keys = {
    "score": None,
    "by": None,
    "rule": "best",
    "blend": 1,
    "costs": None,
    "cutoff": None,
    "race": False,
    "reject": None,
    "coverage": None,
    "coverage_per_class": False,
}


@dataclass(frozen=True)
class ResolvedSettings:
    """The two sections with every key set, so that they need no preset.

    Each `model` key has the values to try, in the order that breaks ties. `overruled` names the
    keys in which the user's value won over the preset's.
    """

    model: Keys
    select: Keys
    overruled: list[str]


def resolve(config: Config, shape: DataShape = DataShape()) -> ResolvedSettings:
    """Fill the unset keys from the preset, and from the defaults for data of that shape."""
    has_read_data = shape.task is not None
    if config.data.series or "dtw" in config.given_metrics:
        shape = replace(shape, kind="series")
    task = shape.task or config.data.task
    if task:
        check_task_keys(config, task)
    task = task or _guess_task(config)
    shape = replace(shape, task=task)
    given_model = _get_given_keys(config.model)
    if config.given_metrics:
        given_model["metric"] = config.given_metrics
    given_model["encoder"] = name_encoders(config, shape.kind)
    shape = shape_with_encoders(shape, given_model["encoder"])
    given_select = _get_given_keys(config.select)
    # A distance limit is in scaled units, so it would mean something else under another scaling.
    has_distance_limit = any(limit is not None for limit in given_model.get("max_distance", []))
    can_tune_scaling = config.cv.folds != "none" and not has_distance_limit
    textbook = get_textbook_keys(shape, can_tune_scaling)
    preset = Preset({}, {})
    if given_model.get("preset") == "auto":
        preset = make_auto_preset(shape, textbook["scaling"])
        preset = metric_keys.adapt_preset(preset, (textbook | preset.model | given_model)["metric"])
    model = _resolve_model(textbook | preset.model, given_model, shape)
    model = metric_keys.fill_metric_keys(model, given_model, can_tune=config.cv.folds != "none")
    metric_keys.check_metric_keys(config, model)
    if has_read_data:
        metric_keys.check_metrics_suit_data(model, shape)
    return ResolvedSettings(
        model=model,
        select=_resolve_select(preset.select, given_select, task),
        overruled=[
            *_list_overruled("model", preset.model, given_model),
            *_list_overruled("select", preset.select, given_select),
        ],
    )


def name_encoders(config: Config, kind: str) -> list[str] | None:
    """Return `model.encoder` with a model's name for "default", or None if it has only "none"."""
    names = config.model.encoder
    if not (names and list_pretrained(names)):
        return None
    default = DEFAULT_FOR_TEXT if kind == "text" else DEFAULT_FOR_IMAGES
    return list(dict.fromkeys(default if name == DEFAULT_ENCODER else name for name in names))


def shape_with_encoders(shape: DataShape, encoders: list[str] | None) -> DataShape:
    """Return the shape of what is searched: the vectors, or the narrower of them and the rows."""
    if not encoders:
        return shape
    n_dimensions = shape.n_dimensions or 1  # It is not known until the rows are encoded.
    if NO_ENCODER not in encoders:
        columns = ColumnUse(n_numeric=n_dimensions, n_columns=n_dimensions)
        return replace(shape, kind="vectors", columns=columns, n_dimensions=n_dimensions)
    n_columns = min(n_dimensions, shape.columns.n_columns)
    columns = replace(shape.columns, n_columns=n_columns, is_binary=False, mostly_zero=False)
    return replace(shape, columns=columns, n_dimensions=n_dimensions)


def _guess_task(config: Config) -> LearningTask:
    """Return the task to plan for until the data has been read."""
    keys = _get_given_keys(config.model)
    is_regression = any(key in keys for key in ("estimate", "ridge", "linear_weights"))
    return "regression" if is_regression else "classification"


def _get_given_keys(section: BaseModel) -> Keys:
    keys = section.model_dump(warnings=False)  # An estimator's metric may be a function.
    return {key: value for key, value in keys.items() if value is not None}


def _list_overruled(section: str, preset: Keys, given: Keys) -> list[str]:
    return [f"{section}.{key}" for key in preset if key in given and given[key] != preset[key]]


def _resolve_model(defaults: Keys, given: Keys, shape: DataShape) -> Keys:
    model: Keys = {"preset": None} | defaults | given
    model["preset"] = "textbook"  # Every key is now spelt out, so no preset is needed any more.
    if "metric" in given:  # The user's metric applies after a transform too, unlike the preset's.
        model["transform_metric"] = given.get("transform_metric")
    if "weights" in given and "linear_weights" in model:  # Likewise the user's weights.
        model["linear_weights"] = given.get("linear_weights")
    if shape.kind == "text":
        _refuse_numeric_methods(model)
    transforms = list_learnt(model["transform"])
    if not transforms:
        return model
    if any(limit is not None for limit in model["max_distance"]):
        raise KnnlabError(
            "model.max_distance cannot go with model.transform or the preset auto, since a learnt "
            "distance has other units in each split. Remove one of them."
        )
    sizes = model["dimensions"]
    sizes_of_transform = sizes if isinstance(sizes, dict) else dict.fromkeys(transforms, sizes)
    model["dimensions"] = {
        name: sizes_of_transform.get(name) or dimensions.list_defaults(name, shape)
        for name in transforms
    }
    return model


def _refuse_numeric_methods(model: Keys) -> None:
    piecewise = [name for name in model["transform"] if name.endswith("_piecewise")]
    if model["scaling"] != ["none"]:
        key = "model.scaling"
    elif piecewise:
        key = f"model.transform: {piecewise[0]}"
    else:
        return
    raise KnnlabError(f"{key} is for numbers, and this is text, weighted by TF-IDF. Remove it.")


def _resolve_select(preset: Keys, given: Keys, task: LearningTask) -> Keys:
    select = _SELECT_DEFAULTS | {"score": DEFAULT_SCORES[task]} | preset | given
    if select["cutoff"] == "vote":
        select["cutoff"] = None
    elif select["cutoff"] == "tuned":
        select["cutoff"] = {"tuned": _choose_cutoff_score(select, given, task)}

    tuned_for = None
    if isinstance(select["cutoff"], dict):
        ((kind, value),) = select["cutoff"].items()
        if kind == "tuned":
            tuned_for = value
        else:
            select["by"] = given.get("by", OTHER_RATE[kind])
    select["by"] = select["by"] or given.get("score") or tuned_for or DEFAULT_SCORES[task]
    if "cost" in (select["score"], select["by"], tuned_for) and not select["costs"]:
        raise KnnlabError(
            "The score cost needs select.costs, such as {false_negative: 20, false_positive: 1}."
        )
    return select


def _choose_cutoff_score(select: Keys, given: Keys, task: LearningTask) -> str:
    """Return the score that `cutoff: tuned` is tuned for."""
    if select["costs"]:
        return "cost"
    if "score" in given and not SCORES[given["score"]].needs_probabilities:
        return str(given["score"])
    return "balanced_accuracy" if task == "classification" else DEFAULT_SCORES[task]
