"""The answer, in a few sentences. Each says what the run did, not what its config asked."""

from collections import Counter

import numpy as np

from knnlab.evaluation.scoring import tally
from knnlab.methods.candidates import SelectedModel
from knnlab.methods.scores import SCORES
from knnlab.report.results import Results
from knnlab.store.files import Json
from knnlab.text.phrases import format_count, format_list, shorten

RIVALS = {"logistic": "logistic regression", "forest": "the random forest"}


def figure(name: str, value: float) -> str:
    """A rate as a percentage, and any other score as a number."""
    if SCORES[name].rates is None:
        return f"{value:.3f}"
    return f"{value:.2%}" if 0.9995 <= value < 1 else f"{value:.1%}"


def _amount(results: Results, name: str, value: float) -> str:
    words = SCORES[name].describe(results.positive_name)
    if SCORES[name].rates:
        return f"{figure(name, value)} {words}"
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words} of {figure(name, value)}"


def _spread(score: Json) -> str:
    ends = (figure(score["name"], end) for end in score["interval"] or ())
    return f" (95% interval {' to '.join(ends)})" if score["interval"] else ""


def tested_rows(results: Results) -> str:
    rows, splits = len(results.outcomes.row), len(results.parts)
    if splits == 1:
        return format_count(rows, "test row")
    return f"{format_count(rows, 'test prediction')} in {splits} splits"


def clears_baseline(score: Json) -> bool:
    """Whether all of a test score's interval is better than the baseline."""
    sign = SCORES[score["name"]].sign
    return all(sign * (end - score["baseline"]) > 0 for end in score["interval"])


def baseline_words(name: str) -> str:
    if SCORES[name].needs_probabilities:
        return "giving every row the same probabilities"
    return "always answering the commonest class"


def _size(choice: SelectedModel) -> str:
    ks = "k = " + ", ".join(map(str, sorted({pick.k for pick in choice.weights})))
    return ks if len(choice.weights) == 1 else f"a blend of {len(choice.weights)} distances ({ks})"


def is_one_model(results: Results) -> bool:
    """Whether every split made the kept model's picks."""
    return all(own.weights == results.choice.weights for own in results.choices)


def splits_choices(results: Results) -> str:
    ks = Counter(own.first.k for own in results.choices).most_common()
    times = (f"{k}" + f" ({number} times)" * (number > 1) for k, number in sorted(ks))
    lead = "The splits' first picks had" if results.criteria.blend > 1 else "The splits chose"
    chose = f"{lead} k = {format_list(times, 8)}"
    if len(ks) == 1:
        chose = f"{lead} k = {ks[0][0]}, but differ in other settings"
    return f"{chose}; the kept model has {_size(results.choice)}."


def _verdict(results: Results, test: Json) -> str:
    """The first sentence."""
    own, judged = test["score"], results.judged
    model = (
        f"with {_size(results.choice)}" if is_one_model(results) else "tuned afresh in each split"
    )
    start = (
        f"On {tested_rows(results)}, k-nearest neighbours {model} predicts "
        f"“{shorten(results.schema.label)}”"
    )
    if own["value"] is None:
        return f"{start}, but has no {results.score_words}, because {own['no_interval']}."
    start += f" with {_amount(results, own['name'], own['value'])}"
    if judged != own:
        start += ". The classes are uneven, so it is judged by its "
        start += _amount(results, judged["name"], judged["value"])
    chance = f"{figure(judged['name'], judged['baseline'])} for {baseline_words(judged['name'])}"
    if not judged["interval"]:
        return (
            f"{start}, against {chance}. There is no interval and no verdict, because "
            f"{judged['no_interval']}."
        )
    verdict = "against" if clears_baseline(judged) else "which is not clearly better than the"
    return f"{start}{_spread(judged)}, {verdict} {chance}."


def is_about_positives(results: Results) -> bool:
    """Whether one of two classes is what the user is after."""
    is_asked = (
        results.settings.user_named_positive
        or results.criteria.cutoff
        or SCORES[results.score].of != "classes"
    )
    return results.positive is not None and bool(is_asked or results.is_uneven)


def _flags(results: Results) -> list[str]:
    own, positive = results.outcomes, results.positive
    assert positive is not None
    found, present, flagged = tally(own.y_true, own.y_pred, 2)[:, positive].tolist()
    name, rows = f"“{shorten(results.classes[positive])}”", len(own.row)
    if not flagged:
        return [f"It flags no row, and so finds none of the {present:,} {name}."]
    share = (
        f"{flagged / rows:.0%}"
        if 0.095 <= flagged / rows <= 0.995
        else f"{100 * flagged / rows:.2g}%".replace("1e+02", "100")
    )
    text = f"It flags {share} of rows and finds {found:,} of the {present:,} {name}"
    text += " over all splits" * (len(results.parts) > 1)
    if present:
        text += (
            f"; {found / flagged:.0%} of its flags are right, "
            f"{found * rows / flagged / present:.1f} times the base rate"
        )
    rule = results.criteria.cutoff
    if not (rule and rule.constrained_rate and results.test):
        return [f"{text}."]
    got = results.test["binary"][rule.constrained_rate] | {"name": rule.constrained_rate}
    return [
        f"{text}.",
        f"The cut-off was set for a {rule.constrained_rate} of {rule.minimum:.1%} in cross-validation; "
        "on the "
        f"test rows it is {got['value']:.1%}{_spread(got)}.",
    ]


def rivals_verdict(results: Results) -> list[str]:
    if not (contest := results.rivals):
        return []
    sides: dict[str, list[str]] = {}
    for row in contest.rows[1:]:
        value = "no score" if row["score"] is None else figure(results.score, row["score"])
        sides.setdefault(contest.verdict(row).split(":")[0], []).append(
            f"{RIVALS[row['variant']]} ({value})"
        )
    phrases = {
        "better": "it loses to {}",
        "worse": "it beats {}",
        "not different": "it is not clearly different from {}",
        "not tested": "it could not be tested against {}",
    }
    said = (
        text.format(" and ".join(sides[side])) for side, text in phrases.items() if side in sides
    )
    return [f"In {results.score_words}, {'; '.join(said)}."]


def sentences(results: Results) -> list[str]:
    """The verdict first."""
    if results.test:
        found = [_verdict(results, results.test)]
        found += _flags(results) if is_about_positives(results) else []
        return (
            found
            + rivals_verdict(results)
            + [splits_choices(results)] * (not is_one_model(results))
        )
    model = (
        f"k-nearest neighbours with {_size(results.choice)} predicts "
        f"“{shorten(results.schema.label)}”"
    )
    if not results.cv:
        return [f"A model was fitted in which {model}, but it was not scored."]
    own = results.selection["cv"][results.score]
    error = figure(results.score, float(np.abs(own["se"])))
    amount = _amount(results, results.score, own["mean"])
    return [
        f"In cross-validation, {model} with {amount} (standard error "
        f"{error}); there was no test set."
    ]


def answer(results: Results) -> str:
    return " ".join(sentences(results))
