"""The sentences on how the model and its cut-off were selected."""

from knnlab.methods.scores import SCORES
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.report.methods.grid import describe_grid
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, translate
from knnlab.text.phrases import shorten

_MEANS_OVER_ROWS = ("brier", "log_loss")


def describe_tuning(results: Results) -> list[str]:
    """Return which candidates were tried, and how cross-validation selected among them."""
    if not results.cv:
        return [fill("The settings were fixed in advance.")]
    if not results.tuned_keys:
        template = "The settings were fixed in advance, and scored by {procedure}."
        return [fill(template, procedure=_name_procedure(results))]

    sentences = [_describe_search(results)]
    if results.selection.dropped:
        sentences.append(
            fill_plural(
                "{n} of them could not be scored, since editing left fewer than k rows.",
                "{n:,} of them could not be scored, since editing left fewer than k rows.",
                len(results.selection.dropped),
            )
        )
    sentences += _describe_ensemble_selection(results)
    if results.has_several_splits:
        sentences.append(
            fill("Each split was tuned on its own, and the final model on their mean scores.")
        )
    return sentences


def _describe_ensemble_selection(results: Results) -> list[str]:
    """Return how the ensemble was grown, and how many different candidates it came to have."""
    model = results.final_model
    n_rounds = len(model.members) - 1
    if not n_rounds:
        return []
    procedure = fill_plural(
        "In {n} further round, one of the best candidates of each distance was added to an "
        "ensemble, so that the mean out-of-fold prediction scored best (Caruana et al., 2004).",
        "In each of {n:,} further rounds, one of the best candidates of each distance was added "
        "to an ensemble, so that the mean out-of-fold prediction scored best (Caruana et al., "
        "2004).",
        n_rounds,
    )
    if len(model.weights) == len(model.members):
        return [procedure]
    outcome = fill_plural(
        "Every round took the first candidate again, so the final model is no ensemble.",
        "A candidate could be taken again, which raised its weight, and {n} different ones were "
        "taken.",
        len(model.weights),
    )
    return [procedure, outcome]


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
    return fill(
        template,
        n=len(results.candidates),
        grid=describe_grid(results),
        criterion=translate(SELECTION_RULES[selection.rule].description).format(extreme),
        score=score,
        procedure=_name_procedure(results),
    )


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
    score = SCORES[rule.score].describe()
    if rule.constrained_rate:
        return fill(
            "the best {score} at a {rate} of at least {minimum:g}",
            score=score,
            rate=SCORES[rule.constrained_rate].describe(),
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
