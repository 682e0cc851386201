"""From the resolved `select` keys to the settings that model selection takes."""

from dataclasses import replace

from knnlab.config.positive_class import choose_positive_class
from knnlab.config.presets import DataShape, Keys
from knnlab.config.resolve import OTHER_RATE, ResolvedSettings
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, ScoringOptions, SelectionSettings
from knnlab.records.uncertainty import CoverageSettings
from knnlab.text.phrases import format_list

# These scores give every class the same weight, whatever its size.
_SCORES_OF_EQUAL_CLASSES = ("balanced_accuracy", "macro_f1")


def make_selection_settings(
    config: Config, resolved: ResolvedSettings, classes: list[str], shape: DataShape
) -> SelectionSettings:
    """Return the settings of selection. `classes` is empty until the data has been read."""
    select = resolved.select
    cutoff = _make_cutoff_rule(select["cutoff"])
    settings = SelectionSettings(
        select["by"], select["score"], select["rule"], select["blend"], cutoff, race=select["race"]
    )
    if shape.task in ("regression", "multilabel"):
        return settings
    n_training_classes = shape.n_classes
    archived = config.data.archived  # This is set only when an archive is rerun.
    if archived and archived.training_classes:
        n_training_classes = archived.training_classes
    if len(classes) > 2 and n_training_classes == 2:
        _refuse_third_class_in_test_rows(config, select, classes, shape)
    two_class_keys = _list_two_class_keys(config, select)
    if len(classes) > 2 and two_class_keys:
        raise KnnlabError(
            f"{two_class_keys[0]} needs two classes, and the label has {len(classes):,}. Remove "
            "it, or merge the classes into two."
        )
    has_uniform_priors = "uniform" in resolved.model["priors"]
    costs = select["costs"] or {}
    options = ScoringOptions(
        positive=choose_positive_class(config, classes, shape.class_sizes),
        **costs,
        equal_classes=has_uniform_priors or select["score"] in _SCORES_OF_EQUAL_CLASSES,
        training_classes=n_training_classes,
    )
    return replace(settings, options=options)


def make_coverage_settings(config: Config, n_candidates: int) -> CoverageSettings | None:
    """Return what `select.coverage` asks for, or None if it is not set."""
    select = config.select
    if select.coverage is None:
        if select.coverage_per_class:
            raise KnnlabError("select.coverage_per_class needs select.coverage, such as 0.9.")
        return None
    if config.cv.folds == "none":
        raise KnnlabError(
            "select.coverage is calibrated by cross-validation, and cv.folds is none. Set "
            "cv.folds to a number, such as 5."
        )
    return CoverageSettings(select.coverage, select.coverage_per_class, n_candidates > 1)


def _make_cutoff_rule(cutoff: Keys | float | None) -> CutoffRule | None:
    """Return the rule for a cut-off that is a number, {"tuned": score} or {rate: minimum}."""
    if cutoff is None:
        return None
    if not isinstance(cutoff, dict):
        return CutoffRule(fixed=cutoff)
    ((kind, value),) = cutoff.items()
    if kind == "tuned":
        return CutoffRule(score=value)
    # A minimum for one rate, such as sensitivity, leaves its counterpart to be maximized.
    return CutoffRule(score=OTHER_RATE[kind], constrained_rate=kind, minimum=value)


def _list_two_class_keys(config: Config, select: Keys) -> list[str]:
    """Return the keys in use that need exactly two classes."""
    values = {
        "data.positive": config.data.positive,
        "select.cutoff": select["cutoff"],
        "select.costs": select["costs"],
    }
    keys = [key for key, value in values.items() if value is not None]
    for key in ("score", "by"):
        if SCORES[select[key]].needs_two_classes:
            keys.append(f"select.{key}: {select[key]}")
    return keys


def _refuse_third_class_in_test_rows(
    config: Config, select: Keys, classes: list[str], shape: DataShape
) -> None:
    """Stop if a class that only test rows have would change how two classes are tuned."""
    keys = _list_two_class_keys(config, select)
    if SCORES[select["by"]].depends_on_positive:
        keys.append(f"select.by: {select['by']}")
    if not keys:
        return
    cause = keys[0]
    if cause == "select.cutoff" and config.select.cutoff is None:
        cause = "The cut-off that the preset auto tunes"
    pairs = zip(classes, shape.class_sizes, strict=True)
    untrained = format_list(f"“{name}”" for name, size in pairs if not size)
    raise KnnlabError(
        f"{cause} needs two classes. The training rows have two, but the test rows also have "
        f"{untrained}. Correct those labels, or remove their rows."
    )
