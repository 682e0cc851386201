"""The sentences that the terminal, the summary and the page share."""

from collections.abc import Iterable

from knnlab.common.text import count, listing, shorten
from knnlab.evaluation.scores import SCORES
from knnlab.report.results import Results
from knnlab.store.files import Json
from knnlab.tuning.candidates import KEYS, Candidate

_ALWAYS_SHOWN = ("k", "weights", "scaling", "metric")


def settings(candidate: Candidate, keys: Iterable[str]) -> str:
    values = {key: getattr(candidate, key) for key in keys}
    return ", ".join(
        f"{key} = {'none' if value is None else value}" for key, value in values.items()
    )


def choice(results: Results) -> str:
    """The main settings, and any other that was tuned or is not the default."""
    own, default = vars(results.selected), vars(Candidate(1))
    keys = [k for k in KEYS if k in (*_ALWAYS_SHOWN, *results.tuned) or own[k] != default[k]]
    return settings(results.selected, keys)


def tested_rows(results: Results) -> str:
    rows, splits = len(results.outcomes.row), len(results.parts)
    return (
        count(rows, "test row")
        if splits == 1
        else f"{count(rows, 'test prediction')} in {splits} splits"
    )


def clears_baseline(score: Json) -> bool:
    """Whether all of a test score's interval is better than the baseline."""
    return all(
        SCORES[score["name"]].sign * (end - score["baseline"]) > 0 for end in score["interval"]
    )


def answer(results: Results) -> str:
    model = (
        f"k-nearest neighbours with k = {results.selected.k} predicts"
        f" “{shorten(results.schema.label)}”"
    )
    name = results.score_words
    if results.test:
        score = results.test["score"]
        if not score["interval"]:
            return (
                f"On {tested_rows(results)}, {model} with {score['value']:.1%} {name}, and always "
                f"answering the commonest class gives {score['baseline']:.1%}. There is no "
                f"interval and no verdict, because {score['no_interval']}."
            )
        low, high = score["interval"]
        verdict = "against" if clears_baseline(score) else "which is not clearly better than the"
        return (
            f"On {tested_rows(results)}, {model} with {score['value']:.1%} {name} (95% interval "
            f"{low:.1%} to {high:.1%}), {verdict} {score['baseline']:.1%} for always answering "
            "the commonest class."
        )
    if results.cv:
        return (
            f"In cross-validation, {model} with {results.cv['mean']:.1%} {name} (standard error "
            f"{results.cv['se']:.1%}); there was no test set."
        )
    return f"A model was fitted in which {model}, but it was not scored."


def _handicaps(results: Results) -> list[str]:
    """What `split.label_noise` and `split.train_size` do not touch."""
    keys = {f"split.{key}" for key, value in results.handicaps.items() if value}
    keys |= set(results.comparison.keys if results.comparison else ())
    if not (used := [key for key in ("split.label_noise", "split.train_size") if key in keys]):
        return []
    found = [
        f"{' and '.join(used)} change{'s' * (len(used) == 1)} only the splits' training rows. The "
        f"kept model is fitted on all {count(results.class_sizes.sum(), 'row')}, with their true "
        "labels."
    ]
    if results.handicaps.get("label_noise") and results.cv:
        found.append(
            "Cross-validation knows only the flipped labels, so its scores are against those."
        )
    return found


def notes(results: Results) -> list[str]:
    """What the chosen design means for the numbers."""
    found = _handicaps(results) + (results.comparison.notes() if results.comparison else [])
    if not results.test and len(results.usable) > 1:
        found.append(
            f"The CV score is optimistic: it is the best of {len(results.usable):,} candidates, and"
            " no test set checked it. split.method: kfold gives an honest estimate."
        )
    if any(own.priors == "uniform" for own in (results.selected, *results.chosen)):
        found.append(
            "With priors: uniform, the probabilities treat all classes as equally common. "
            "They are not real-world rates."
        )
    if len(set(results.chosen)) > 1:
        same = results.chosen.count(results.selected)
        found.append(
            f"Each split chose its own settings ({same} of {len(results.chosen)} chose the overall "
            "ones), so the test score is that of the whole procedure."
        )
    if results.removed is not None:
        sizes, total = results.removed_sizes, sum(len(part.train) for part in results.parts)
        by_class = listing((f"{shorten(name, 30)}: {size:,}" for name, size in sizes.items()), 12)
        summed = " over all splits" if len(results.parts) > 1 else ""
        found.append(
            f"Editing removed {sum(sizes.values()):,} of {total:,} training rows{summed} "
            f"({by_class}). removed.csv lists them."
        )
    return found
