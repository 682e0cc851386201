"""The one place where `model` and `select` keys that the user left unset get their values."""

from dataclasses import dataclass
from typing import Any

from knnlab.config import catalogue, dimensions
from knnlab.config.positive_class import choose_positive_class
from knnlab.config.presets import OF_KIND, TEXTBOOK, Keys, Shape, auto, choose_scalings
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_list

OTHER_RATE = {
    "sensitivity": "specificity",
    "specificity": "sensitivity",
    "precision": "sensitivity",
}
_BALANCED = ("balanced_accuracy", "macro_f1")


@dataclass(frozen=True)
class Resolved:
    """The two sections with every key set, so that they need no preset.

    A `model` key has the values to try, in the order that breaks ties. `overruled` are the user's
    keys that beat the preset's.
    """

    model: Keys
    select: Keys
    overruled: list[str]


def _given(section: Any) -> Keys:
    return {key: value for key, value in section.model_dump().items() if value is not None}


def _model(own: Keys, preset: Keys, shape: Shape) -> Keys:
    model = (
        {"preset": "textbook"}
        | TEXTBOOK
        | OF_KIND[shape.kind]
        | preset
        | own
        | {"preset": "textbook"}
    )
    if shape.kind == "text" and (
        model["scaling"] != ["none"] or "nca_piecewise" in model["transform"]
    ):
        key = "model.scaling" if model["scaling"] != ["none"] else "model.transform: nca_piecewise"
        raise KnnlabError(f"{key} is for numbers, and this is text, weighted by TF-IDF. Remove it.")
    if "metric" in own:
        model["transform_metric"] = own.get("transform_metric")
    if transforms := [name for name in model["transform"] if name != "none"]:
        if any(limit is not None for limit in model["max_distance"]):
            raise KnnlabError(
                "model.max_distance cannot go with model.transform or the preset auto, since a "
                "learnt distance has other units in each part. Remove one of them."
            )
        lists = model["dimensions"]
        lists = lists if isinstance(lists, dict) else dict.fromkeys(transforms, lists)
        model["dimensions"] = {t: lists.get(t) or dimensions.usual(t, shape) for t in transforms}
    return model


def _select(own: Keys, preset: Keys) -> Keys:
    unset = {"score": "accuracy", "by": None, "rule": "best", "blend": 1, "costs": None}
    select = unset | {"cutoff": None} | preset | own
    if select["cutoff"] == "vote":
        select["cutoff"] = None
    if select["cutoff"] == "tuned":
        is_fit = "score" in own and not catalogue.has("score", own["score"], "needs_probabilities")
        select["cutoff"] = {
            "tuned": "cost" if select["costs"] else own["score"] if is_fit else "balanced_accuracy"
        }
    kind, target = (
        next(iter(select["cutoff"].items())) if isinstance(select["cutoff"], dict) else ("", "")
    )
    if kind in OTHER_RATE:
        select["by"] = own.get("by", OTHER_RATE[kind])
    select["by"] = select["by"] or own.get("score") or (target if kind == "tuned" else "accuracy")
    if "cost" in (select["score"], select["by"], target) and not select["costs"]:
        raise KnnlabError(
            "The score cost needs select.costs, such as {false_negative: 20, false_positive: 1}."
        )
    return select


def resolve(config: Config, shape: Shape = Shape()) -> Resolved:
    model, select = _given(config.model), _given(config.select)
    # A distance limit is in scaled units, so it means nothing under another scaling.
    has_distance_limit = any(limit is not None for limit in model.get("max_distance", []))
    scalings = choose_scalings(shape, can_tune=config.cv.folds != "none" and not has_distance_limit)
    presets = auto(shape, scalings) if model.get("preset") == "auto" else ({}, {})
    overruled = [
        f"{section}.{key}"
        for section, own, preset in zip(("model", "select"), (model, select), presets, strict=True)
        for key in preset
        if own.get(key, preset[key]) != preset[key]
    ]
    model = _model(model, {"scaling": scalings} | presets[0], shape)
    return Resolved(model, _select(select, presets[1]), overruled)


def _list_two_class_keys(config: Config, select: Keys) -> list[str]:
    """Return the keys in use that need exactly two classes."""
    values = {
        "data.positive": config.data.positive,
        "select.cutoff": select["cutoff"],
        "select.costs": select["costs"],
    }
    return [key for key, value in values.items() if value is not None] + [
        f"select.{key}: {select[key]}"
        for key in ("score", "by")
        if catalogue.has("score", select[key], "needs_two_classes")
    ]


def _refuse_further_classes(config: Config, select: Keys, classes: list[str], shape: Shape) -> None:
    """Stop if the label has more than two classes, and a key needs two."""
    keys = _list_two_class_keys(config, select)
    if _count_training_classes(config, shape) == 2:
        # Over three classes this score would be another, so a test label would steer the tuning.
        if catalogue.has("score", select["by"], "depends_on_positive"):
            keys.append(f"select.by: {select['by']}")
        untrained = [
            name for name, size in zip(classes, shape.class_sizes, strict=True) if not size
        ]
        if keys:
            raise KnnlabError(
                f"The training rows have two classes, as {keys[0]} expects, but the test rows "
                f"also have {format_list(untrained)}. Correct those labels, or remove their rows."
            )
    if keys:
        raise KnnlabError(
            f"{keys[0]} needs two classes, and the label has {len(classes):,}. Remove it, or merge "
            "the classes into two."
        )


def _count_training_classes(config: Config, shape: Shape) -> int:
    archived = config.data.archived
    return (archived and archived.training_classes) or shape.n_classes


def criteria(config: Config, resolved: Resolved, classes: list[str], shape: Shape) -> Keys:
    """Return the `select` keys as `tuning.criteria` takes them. `classes` is empty until known."""
    select = resolved.select
    cutoff = select["cutoff"]
    if isinstance(cutoff, dict):
        ((kind, value),) = cutoff.items()
        constraint = {"score": OTHER_RATE.get(kind), "demanded": kind, "least": value}
        cutoff = {"score": value} if kind == "tuned" else constraint
    elif cutoff is not None:
        cutoff = {"fixed": cutoff}
    if len(classes) > 2:
        _refuse_further_classes(config, select, classes, shape)
    return select | {
        "cutoff": cutoff,
        "positive": choose_positive_class(config, classes, shape.class_sizes),
        "equal_classes": "uniform" in resolved.model["priors"] or select["score"] in _BALANCED,
        "training_classes": _count_training_classes(config, shape),
    }
