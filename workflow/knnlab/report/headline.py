"""The answer, in a few sentences. Each says what the run did, not what its config asked."""

from collections import Counter

from knnlab.methods.candidates import SelectedModel
from knnlab.methods.rivals import RIVALS
from knnlab.methods.scores import SCORES
from knnlab.records.evaluation import ClassificationScores, SmoothScores
from knnlab.report.ablation_outcome import describe_outcome
from knnlab.report.baseline import describe_baseline, is_better_than_baseline
from knnlab.report.class_scores import count_positives
from knnlab.report.comparison import Comparison, Verdict
from knnlab.report.descriptions import describe_costs, describe_tested_rows, name_label
from knnlab.report.formatting import format_number
from knnlab.report.periods import name_time
from knnlab.report.results import Results
from knnlab.report.sentences import (
    fill,
    fill_plural,
    join_clauses,
    join_items,
    join_sentences,
    join_with_and,
    mark,
    translate,
)
from knnlab.text.phrases import format_list, shorten

# The verdict is on the rival, and the clause is about the kNN.
_RIVAL_CLAUSES = {
    Verdict.BETTER: mark("it loses to {rivals}"),
    Verdict.WORSE: mark("it beats {rivals}"),
    Verdict.NOT_SIGNIFICANT: mark("it is not significantly different from {rivals}"),
    Verdict.NOT_TESTED: mark("it could not be tested against {rivals}"),
}
# By the outcome, and by whether the balanced accuracy gives the verdict in place of the accuracy.
_VERDICTS = {
    ("better", False): mark(
        "On {rows}, {model} predicts {label} with {score} (95% interval {low} to {high}), "
        "against {baseline} for {strategy}."
    ),
    ("not_better", False): mark(
        "On {rows}, {model} predicts {label} with {score} (95% interval {low} to {high}), which "
        "is not significantly better than the {baseline} for {strategy}."
    ),
    ("no_interval", False): mark(
        "On {rows}, {model} predicts {label} with {score}, against {baseline} for {strategy}. "
        "There is no interval and no verdict, because {reason}."
    ),
    ("better", True): mark(
        "On {rows}, {model} predicts {label} with {score}. The classes are imbalanced, so it is "
        "judged by its {balanced} (95% interval {low} to {high}), against {baseline} for "
        "{strategy}."
    ),
    ("not_better", True): mark(
        "On {rows}, {model} predicts {label} with {score}. The classes are imbalanced, so it is "
        "judged by its {balanced} (95% interval {low} to {high}), which is not significantly "
        "better than the {baseline} for {strategy}."
    ),
    ("no_interval", True): mark(
        "On {rows}, {model} predicts {label} with {score}. The classes are imbalanced, so it is "
        "judged by its {balanced}, against {baseline} for {strategy}. There is no interval and no "
        "verdict, because {reason}."
    ),
}


def compose_answer(results: Results, ablation: Comparison | None = None) -> str:
    """Return the verdict, followed by what else a reader must know of it and of any ablation."""
    outcome = describe_outcome(ablation) if ablation else []
    if results.test is None:
        return join_sentences(
            [_describe_untested_model(results), *describe_costs(results), *outcome]
        )
    sentences = [_give_verdict(results, results.test), *_describe_order(results)]
    if isinstance(results.test, ClassificationScores) and results.is_about_positives:
        sentences += _describe_positives(results, results.test)
    sentences += describe_costs(results)
    if results.rivals:
        sentences.append(_describe_rivals(results, results.rivals))
    if not results.is_one_model:
        sentences.append(_describe_split_models(results))
    return join_sentences([*sentences, *outcome])


def _describe_order(results: Results) -> list[str]:
    """Return what the rows' order means for the score, if it means anything."""
    if results.order.time:
        return [
            fill(
                "It was tested on later rows than it trained on, in {order}.",
                order=name_time(results),
            )
        ]
    blocked = results.blocked_score
    if blocked is None or blocked.value is None:
        return []
    if results.split_settings.method in ("stratified", "kfold"):
        template = (
            "But consecutive rows are alike, and in contiguous blocks it has {score}. The first "
            "score applies to further rows from the same recordings, and the second to new "
            "recordings or a later period."
        )
    else:
        template = (
            "But consecutive rows are alike, and it was tuned on shuffled ones. Tuned in "
            "contiguous blocks, it has {score} on the same test rows."
        )
    return [fill(template, score=_describe_amount(results, blocked.name, blocked.value))]


def _describe_amount(results: Results, name: str, value: float) -> str:
    """Return a phrase such as "accuracy 0.9722"."""
    score = results.describe_score(name)
    return fill("{score} {value}", score=score, value=format_number(name, value))


def _describe_size(model: SelectedModel) -> str:
    """Return a phrase that gives a model's k, or those of its ensemble members."""
    ks = join_items(map(str, sorted({member.k for member in model.members})))
    if model.first.vote.estimate and len(model.weights) > 1:  # Its members may share a distance.
        return fill("an ensemble of {n} members (k = {ks})", n=len(model.weights), ks=ks)
    return fill_plural(
        "k = {ks}", "an ensemble of {n} distances (k = {ks})", len(model.weights), ks=ks
    )


def _name_final_model(results: Results) -> str:
    return fill("k-nearest neighbours with {size}", size=_describe_size(results.final_model))


def _describe_untested_model(results: Results) -> str:
    model = _name_final_model(results)
    label = name_label(results)
    cv_score = results.get_cv_score(results.score_name)
    if cv_score is None:
        return fill(
            "A model was fitted in which {model} predicts {label}, but it was not scored.",
            model=model,
            label=label,
        )
    return fill(
        "In cross-validation, {model} predicts {label} with {score} (standard error {se}); there "
        "was no test set.",
        model=model,
        label=label,
        score=_describe_amount(results, results.score_name, cv_score.mean),
        se=format_number(results.score_name, abs(cv_score.se)),
    )


def _give_verdict(results: Results, test: ClassificationScores | SmoothScores) -> str:
    if results.is_one_model:
        model = _name_final_model(results)
    else:
        model = fill("k-nearest neighbours tuned separately in each split")
    fields = {
        "rows": describe_tested_rows(results),
        "model": model,
        "label": name_label(results),
    }
    if test.score.value is None:
        return fill(
            "On {rows}, {model} predicts {label}, but has no {score}, because {reason}.",
            score=results.describe_score(test.score.name),
            reason=test.score.obstacle,
            **fields,
        )

    judged = results.verdict_score
    assert judged.value is not None
    assert judged.baseline is not None
    if judged.interval is None:
        outcome = "no_interval"
    else:
        outcome = "better" if is_better_than_baseline(judged) else "not_better"
        fields["low"] = format_number(judged.name, judged.interval[0])
        fields["high"] = format_number(judged.name, judged.interval[1])
    return fill(
        _VERDICTS[outcome, judged.name != test.score.name],
        score=_describe_amount(results, test.score.name, test.score.value),
        balanced=_describe_amount(results, judged.name, judged.value),
        baseline=format_number(judged.name, judged.baseline),
        strategy=describe_baseline(judged.name, results.task),
        reason=judged.obstacle,
        **fields,
    )


def _format_share(share: float) -> str:
    """Return a share as a whole percentage, or if it is small, to two significant digits."""
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def _describe_positives(results: Results, test: ClassificationScores) -> list[str]:
    """Return how many of the positive class the model finds, and at what price."""
    assert results.positive is not None
    counts = count_positives(results.predictions, results.positive)
    name = shorten(results.classes[results.positive])
    if not counts.n_predicted_positive:
        template = "It predicts no row positive, and so finds none of the {n:,} “{name}”."
        return [fill(template, n=counts.n_positives, name=name)]

    if not counts.n_positives:
        template = "It predicts {share} of rows positive, but no test row is “{name}”."
    elif results.has_several_splits:
        template = (
            "It predicts {share} of rows positive and finds {counts.n_true_positives:,} of the "
            "{counts.n_positives:,} “{name}” over all splits; its precision is {precision}, "
            "{counts.lift:.1f} times the base rate."
        )
    else:
        template = (
            "It predicts {share} of rows positive and finds {counts.n_true_positives:,} of the "
            "{counts.n_positives:,} “{name}”; its precision is {precision}, {counts.lift:.1f} "
            "times the base rate."
        )
    share = _format_share(counts.predicted_share)
    precision = format_number("precision", counts.precision)
    sentences = [fill(template, share=share, precision=precision, counts=counts, name=name)]
    rule = results.selection_settings.cutoff
    if rule and rule.constrained_rate:
        sentences += _describe_constraint(test, rule.constrained_rate, rule.minimum)
    return sentences


def _describe_constraint(test: ClassificationScores, rate: str, minimum: float) -> list[str]:
    """Return how the rate that constrained the cut-off held up, if the test rows define it."""
    reached = test.binary[rate]
    if reached.value is None:
        return []
    fields = {
        "rate": SCORES[rate].describe(),
        "minimum": format_number(rate, minimum),
        "value": format_number(rate, reached.value),
    }
    if reached.interval is None:
        template = (
            "The cut-off was set for a {rate} of {minimum} in cross-validation; on the test "
            "rows it is {value}."
        )
    else:
        template = (
            "The cut-off was set for a {rate} of {minimum} in cross-validation; on the test "
            "rows it is {value} (95% interval {low} to {high})."
        )
        fields["low"] = format_number(rate, reached.interval[0])
        fields["high"] = format_number(rate, reached.interval[1])
    return [fill(template, **fields)]


def _describe_rivals(results: Results, rivals: Comparison) -> str:
    rivals_by_verdict: dict[Verdict | None, list[str]] = {}
    for row in rivals.rows[1:]:
        score = fill("no score") if row.score is None else format_number(rivals.score, row.score)
        rival = fill("{name} ({detail})", name=translate(RIVALS[row.variant].phrase), detail=score)
        rivals_by_verdict.setdefault(rivals.judge(row), []).append(rival)
    clauses = [
        fill(template, rivals=join_with_and(rivals_by_verdict[verdict]))
        for verdict, template in _RIVAL_CLAUSES.items()
        if verdict in rivals_by_verdict
    ]
    score_words = results.describe_score(rivals.score)
    return fill("In {score}, {clauses}.", score=score_words, clauses=join_clauses(clauses))


def _describe_split_models(results: Results) -> str:
    """Return the ks that the splits selected, beside the final model's."""
    n_splits_by_k = Counter(model.first.k for model in results.split_models)
    is_ensemble = results.selection_settings.blend > 1
    if len(n_splits_by_k) == 1:
        ks = [str(k) for k in n_splits_by_k]
        if is_ensemble:
            template = (
                "The splits' first ensemble members had k = {ks}, but differ in other settings; "
                "the final model has {size}."
            )
        else:
            template = (
                "The splits selected k = {ks}, but differ in other settings; the final model has "
                "{size}."
            )
    else:
        ks = [
            fill_plural("{k}", "{k} ({n} times)", n_splits, k=k)
            for k, n_splits in sorted(n_splits_by_k.items())
        ]
        if is_ensemble:
            template = (
                "The splits' first ensemble members had k = {ks}; the final model has {size}."
            )
        else:
            template = "The splits selected k = {ks}; the final model has {size}."
    return fill(template, ks=format_list(ks), size=_describe_size(results.final_model))
