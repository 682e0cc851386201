"""The one place where `model` and `select` keys that the user left unset get their values."""

from dataclasses import dataclass
from typing import Any

from knnlab.common.errors import KnnlabError
from knnlab.common.text import listing, shorten, suggestion
from knnlab.config import catalogue, dimensions
from knnlab.config.presets import OF_KIND, TEXTBOOK, Keys, Shape, auto
from knnlab.config.schema import Config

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
    """An archived experiment gets the values that it had."""
    archived = config.data.archived
    source = archived.tried if archived and archived.tried else config
    model, select = _given(source.model), _given(source.select)
    presets = auto(shape) if model.get("preset") == "auto" else ({}, {})
    overruled = [
        f"{section}.{key}"
        for section, own, preset in zip(("model", "select"), (model, select), presets, strict=True)
        for key in preset
        if own.get(key, preset[key]) != preset[key]
    ]
    return Resolved(_model(model, presets[0], shape), _select(select, presets[1]), overruled)


def positive_class(named: str | None, classes: list[str], sizes: tuple[int, ...]) -> int | None:
    """Of two classes, the named one; by default the rarer, or of equals the second."""
    if len(classes) != 2 or named is None:
        return None if len(classes) != 2 else int(sizes[0] >= sizes[1])

    def loosely(text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return text.strip().casefold()

    found = [i for i, own in enumerate(classes) if own == named]
    found = found or [i for i, own in enumerate(classes) if loosely(own) == loosely(named)]
    if len(found) != 1:
        raise KnnlabError(
            f"data.positive is {shorten(named)}, which is not a class.{suggestion(named, classes)} "
            f"Use one of {listing(classes)}."
        )
    return found[0]


def criteria(config: Config, resolved: Resolved, classes: list[str], shape: Shape) -> Keys:
    """The `select` keys as `tuning.criteria` takes them. `classes` is empty until known."""
    select, cutoff = resolved.select, resolved.select["cutoff"]
    if isinstance(cutoff, dict):
        ((kind, value),) = cutoff.items()
        demand = {"score": OTHER_RATE.get(kind), "demanded": kind, "least": value}
        cutoff = {"score": value} if kind == "tuned" else demand
    elif cutoff is not None:
        cutoff = {"fixed": cutoff}
    binary = {
        "data.positive": config.data.positive,
        "select.cutoff": cutoff,
        "select.costs": select["costs"],
    }
    for key in ("score", "by"):
        binary[f"select.{key}: {select[key]}"] = catalogue.has(
            "score", select[key], "needs_two_classes"
        )
    if len(classes) > 2 and (used := [key for key, value in binary.items() if value]):
        raise KnnlabError(
            f"{used[0]} needs two classes, and the label has {len(classes):,}. Remove it, or merge "
            "the classes into two."
        )
    return select | {
        "cutoff": cutoff,
        "positive": positive_class(config.data.positive, classes, shape.class_sizes),
        "equal_classes": "uniform" in resolved.model["priors"] or select["score"] in _BALANCED,
    }
