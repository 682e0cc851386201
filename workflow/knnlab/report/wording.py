"""The choice and the notes, which the terminal, the summary and the page share."""

from collections.abc import Iterable

import numpy as np

from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import MODEL_KEYS, Candidate
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import value_text
from knnlab.report.headline import is_one_model
from knnlab.report.results import Results
from knnlab.text.phrases import format_count, format_list, format_option, shorten

_ALWAYS_SHOWN = ("k", "weights", "scaling", "metric")
_DEFAULT = Candidate(1).to_keys()
_ONLY_IF_SET = ("dimensions", "temperature", "terms")


def settings(candidate: Candidate, keys: Iterable[str]) -> str:
    own = candidate.to_keys()
    shown = (key for key in keys if key not in _ONLY_IF_SET or own[key] != _DEFAULT[key])
    return ", ".join(f"{key} = {value_text(own[key])}" for key in shown)


def choice(results: Results) -> list[str]:
    """For each pick the main settings, and any other that was tuned or is not the default."""
    lines, shares = [], results.choice.weights
    for pick, share in shares.items():
        own = pick.to_keys()
        keys = [
            k for k in MODEL_KEYS if k in (*_ALWAYS_SHOWN, *results.tuned) or own[k] != _DEFAULT[k]
        ]
        lines.append(f"{share:.0%} of the vote: " * (len(shares) > 1) + settings(pick, keys))
    if (cutoff := results.choice.cutoff) is not None and results.positive is not None:
        name = shorten(results.classes[results.positive])
        lines.append(f"a row is “{name}” from a probability of {cutoff:.4g}")
    return lines


def features(results: Results) -> str | None:
    """What they are, unless they are a table's own columns."""
    schema = results.schema
    if schema.cuts:
        split = " of the first split" * (len(results.parts) > 1)
        return (
            f"the text of {format_list(schema.names)}, with "
            f"{format_count(len(results.first_terms), 'term')} in the training rows{split}"
        )
    if own := schema.picture:
        return (
            f"pictures of {own.width} x {own.height} pixels, in "
            f"{'colour' if own.channels > 1 else 'grey'}"
        )
    return f"{len(schema.features):,}, held sparse" if schema.is_sparse else None


def why_chosen(results: Results) -> str:
    """How the first pick stands among the candidates. It needs cross-validation."""
    mean, own, name = results.sweep[0].mean(axis=0), results.selected, results.by_words
    value = mean[results.candidates.index(own)]
    if len(results.usable) == 1:
        return f"The settings were fixed. In cross-validation their {name} is {value:.4f}."
    merits = SCORES[results.criteria.by].sign * mean
    best, over = int(np.nanargmax(merits)), ", averaged over the splits" * (len(results.parts) > 1)
    equals = [
        results.candidates[i] for i in np.flatnonzero(np.isclose(mean, mean[best], TOLERANCE, 0))
    ]
    text = f"With k = {own.k}, the {name} in cross-validation is {value:.4f}{over}"
    if own not in equals:
        text += (
            f". The best is {mean[best]:.4f}, with k = {equals[0].k}; the rule one_se takes the "
            "largest k within one standard error of it."
        )
    elif others := sorted({tie.k for tie in equals} - {own.k}):
        taken = "smallest" if own.k < others[0] else "largest within one standard error"
        text += f": the best, tied with k = {format_list(others)}. The {taken} is taken."
    else:
        text += (
            f": the best of {len(results.usable):,} candidates"
            + ", tied with other settings at this k" * bool(equals[1:])
            + "."
        )
    if len(results.choice.weights) > 1 and results.cv:
        text += f" The blend reaches {results.cv['mean']:.4f}."
    return text


def _handicaps(results: Results) -> list[str]:
    """What `split.label_noise` and `split.train_size` do not touch."""
    keys = {f"split.{key}" for key, value in results.handicaps.items() if value}
    keys |= set(results.comparison.keys if results.comparison else ())
    if not (used := [key for key in ("split.label_noise", "split.train_size") if key in keys]):
        return []
    found = [
        f"{' and '.join(used)} change{'s' * (len(used) == 1)} only the splits' training rows. The "
        f"kept model is fitted on all {format_count(results.class_sizes.sum(), 'row')}, with their true "
        "labels."
    ]
    if results.handicaps.get("label_noise") and results.cv:
        found.append(
            "Cross-validation knows only the flipped labels, so its scores are against those."
        )
    return found


def _keys(results: Results) -> list[str]:
    """Those that beat the preset, and those that did nothing."""
    resolved, found = vars(results.settings), []
    if keys := resolved["overruled"]:
        found.append(
            f"The config's own {format_list(keys, 12)} won over the preset auto. Remove "
            f"{'those keys' if keys[1:] else 'that key'} to use all of the preset."
        )
    if resolved["model"]["dimensions"] and results.tried["transform"] == ["none"]:
        found.append("model.dimensions did nothing, since there is no model.transform.")
    if not set(resolved["model"]["temperature"]) <= set(results.tried["temperature"]):
        found.append("model.temperature did nothing, since model.weights has no softmax.")
    if results.criteria.blend > 1 and len(results.spaces) == 1:
        found.append("select.blend did nothing, since only one distance was tried.")
    if results.settings.rivals and not results.test:
        found.append("The rivals were not fitted, since there are no test rows to compare them on.")
    return found


def notes(results: Results) -> list[str]:
    """What the chosen design means for the numbers."""
    found = _handicaps(results) + _keys(results)
    found += results.comparison.notes() if results.comparison else []
    if not results.test and (len(results.usable) > 1 or results.criteria.cutoff) and results.cv:
        among = f"among {len(results.usable):,} candidates" if results.usable[1:] else "the cut-off"
        found.append(
            f"The CV score is optimistic: the same rows chose {among}, and no test set checked it. "
            f"{format_option('split.method', 'kfold')} gives an honest estimate."
        )
    if any(own.vote.priors == "uniform" for own in results.picks):
        found.append(
            "With priors: uniform, the probabilities treat all classes as equally common. "
            "They are not real-world rates."
        )
    if not is_one_model(results):
        same = sum(own.weights == results.choice.weights for own in results.choices)
        found.append(
            f"Each split chose its own settings ({same} of {len(results.choices)} chose the kept "
            "model's), so the test score is that of the whole procedure."
        )
    if results.removed is not None:
        sizes, total = results.removed_sizes, sum(len(part.train) for part in results.parts)
        by_class = format_list(
            (f"{shorten(name, 30)}: {size:,}" for name, size in sizes.items()), 12
        )
        summed = " over all splits" if len(results.parts) > 1 else ""
        found.append(
            f"Editing removed {sum(sizes.values()):,} of {total:,} training rows{summed} "
            f"({by_class}). removed.csv lists them."
        )
    return found
