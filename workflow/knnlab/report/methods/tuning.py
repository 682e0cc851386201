"""The sentences on how the model and its cut-off were selected."""

from typing import Any

from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.report.formatting import format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural
from knnlab.text.phrases import format_list, shorten

_LONGEST_LISTED_RUN = 4
_MEANS_OVER_ROWS = ("brier", "log_loss")


def describe_tuning(results: Results) -> list[str]:
    """Return which candidates were tried, and how cross-validation selected among them."""
    if not results.cv:
        return [fill("The settings were fixed in advance.")]
    if not results.tuned_keys:
        template = "The settings were fixed in advance, and scored by {procedure}."
        return [fill(template, procedure=_name_procedure(results))]

    sentences = [_describe_search(results)]
    n_members = results.selection_settings.blend
    if n_members > 1 and results.task == "regression" and results.grid.n_families > 1:
        template = (
            "Ensemble members were added one at a time up to {n:,}, from the best candidate of "
            "each distance and estimate, so that their mean out-of-fold prediction scored best."
        )
        sentences.append(fill(template, n=n_members))
    elif n_members > 1 and results.grid.n_families > 1:
        sentences.append(
            fill_plural(
                "To it {n} further ensemble member was added, from each distance's best candidate, "
                "so that their mean out-of-fold probabilities scored best.",
                "To it {n:,} further ensemble members were added one at a time, from each "
                "distance's best candidate, so that their mean out-of-fold probabilities scored "
                "best.",
                n_members - 1,
            )
        )
    if results.has_several_splits:
        sentences.append(
            fill("Each split was tuned on its own, and the final model on their mean scores.")
        )
    return sentences


def _name_procedure(results: Results) -> str:
    settings = results.settings
    if results.order.time:
        scheme = fill("walk-forward validation on {n_folds} periods", n_folds=settings.cv_folds)
    elif settings.cv_folds != "loo" and not results.split_settings.shuffle:
        scheme = fill("cross-validation with {n_folds} contiguous folds", n_folds=settings.cv_folds)
    elif settings.cv_folds != "loo":
        scheme = fill("stratified {n_folds}-fold cross-validation", n_folds=settings.cv_folds)
    elif results.grouping:
        scheme = fill("leave-one-group-out cross-validation")
    else:
        scheme = fill("leave-one-out cross-validation")
    return fill_plural(
        "{scheme} on the training rows",
        "{scheme}, repeated {n} times, on the training rows",
        settings.cv_repeats,
        scheme=scheme,
    )


def _describe_search(results: Results) -> str:
    selection = results.selection_settings
    score = results.describe_score(selection.by)
    if selection.options.equal_classes and selection.by in _MEANS_OVER_ROWS:
        score = fill("{score} (classes weighted equally)", score=score)
    extreme = fill("highest") if SCORES[selection.by].greater_is_better else fill("lowest")
    if selection.rule == "best" and "k" in results.tuned_keys:
        template = (
            "Among {n:,} candidates ({grid}), that with the {criterion} {score} in {procedure} "
            "was selected, with ties going to the smallest k."
        )
    else:
        template = (
            "Among {n:,} candidates ({grid}), that with the {criterion} {score} in {procedure} "
            "was selected."
        )
    grid = [f"{key}: {_format_values(key, results.tried[key])}" for key in results.tuned_keys]
    return fill(
        template,
        n=len(results.usable_candidates),
        grid="; ".join(grid),
        criterion=SELECTION_RULES[selection.rule].description.format(extreme),
        score=score,
        procedure=_name_procedure(results),
    )


def _format_values(key: str, values: list[Any]) -> str:
    """List the values that were tried of a key. A long run in equal steps is given by its ends."""
    if key == "dimensions":
        values = [fill("all") if value is None else value for value in values]
    if len(values) > _LONGEST_LISTED_RUN and all(isinstance(value, int) for value in values):
        step = values[1] - values[0]
        if step > 0 and values == list(range(values[0], values[-1] + 1, step)):
            template = "{first} to {last} in steps of {step}"
            return fill(template, first=values[0], last=values[-1], step=step)
    return format_list(map(format_value, values), 30)


def describe_cutoff(results: Results) -> list[str]:
    """Return the probability from which a row was predicted positive, and how it was set."""
    rule = results.selection_settings.cutoff
    if results.task == "multilabel":
        return [_describe_label_cutoff(results)]
    if rule is None or results.positive_name is None:
        return []
    name = shorten(results.positive_name)
    if rule.fixed is not None:
        template = "A row was predicted “{name}” if its probability was at least {cutoff:g}."
        return [fill(template, name=name, cutoff=rule.fixed)]
    if results.has_several_splits:
        template = (
            "A row was predicted “{name}” if its probability was at least {cutoff:.4g}, the "
            "cut-off with {goal} in cross-validation; each split learnt its own."
        )
    else:
        template = (
            "A row was predicted “{name}” if its probability was at least {cutoff:.4g}, the "
            "cut-off with {goal} in cross-validation."
        )
    goal = _name_goal(rule, results.selection_settings.options)
    return [fill(template, name=name, cutoff=results.final_model.cutoff, goal=goal)]


def _describe_label_cutoff(results: Results) -> str:
    rule = results.selection_settings.cutoff
    if rule is None:
        return fill("Each label was predicted if it had more than half of the vote.")
    if rule.fixed is not None:
        template = "Each label was predicted if its probability was at least {cutoff:g}."
        return fill(template, cutoff=rule.fixed)
    if results.has_several_splits:
        template = (
            "Each label was predicted if its probability was at least {cutoff:.4g}, the one "
            "cut-off with {goal} in cross-validation; each split learnt its own."
        )
    else:
        template = (
            "Each label was predicted if its probability was at least {cutoff:.4g}, the one "
            "cut-off with {goal} in cross-validation."
        )
    goal = _name_goal(rule, results.selection_settings.options)
    return fill(template, cutoff=results.final_model.cutoff, goal=goal)


def _name_goal(rule: CutoffRule, options: ScoringOptions) -> str:
    score = SCORES[rule.score].description
    if rule.constrained_rate:
        return fill(
            "the best {score} at a {rate} of at least {minimum:g}",
            score=score,
            rate=SCORES[rule.constrained_rate].description,
            minimum=rule.minimum,
        )
    if rule.score == "cost":
        return fill(
            "the least cost ({false_negative:g} for a false negative, {false_positive:g} for a "
            "false positive)",
            false_negative=options.false_negative,
            false_positive=options.false_positive,
        )
    return fill("the best {score}", score=score)
