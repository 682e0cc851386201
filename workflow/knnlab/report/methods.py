"""A methods paragraph that can be pasted into a paper. It says what the run did."""

from typing import Any

from knnlab import __version__
from knnlab.evaluation.intervals import uses_delong_interval
from knnlab.features.terms import has_unspaced
from knnlab.methods.candidates import Candidate
from knnlab.methods.editings import EDITINGS
from knnlab.methods.metrics import METRICS
from knnlab.methods.scalings import SCALINGS
from knnlab.methods.scores import SCORES
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.methods.transforms import TRANSFORMS
from knnlab.methods.weightings import WEIGHTINGS
from knnlab.report import headline, wording
from knnlab.report.comparison import TEST_NAMES, value_text
from knnlab.report.results import Results
from knnlab.text.phrases import format_count, format_list, shorten

_TERMS = {
    "words": "words",
    "word_pairs": "words and pairs of words",
    "characters": "runs of characters",
}


def _between(numbers: list[int], noun: str) -> str:
    return f"{min(numbers):,} to " * (min(numbers) < max(numbers)) + format_count(
        max(numbers), noun
    )


def _data(results: Results) -> list[str]:
    schema, ingest = results.schema, results.inputs["ingest"].settings
    source = wording.features(results) if schema.cuts or schema.picture else None
    source = (
        f"{source.partition(', with')[0]},"
        if source
        else format_count(len(schema.features), "feature")
    )
    sentences = [
        f"We predicted “{shorten(schema.label)}” ({format_count(len(schema.classes), 'class')}) from "
        f"{source} in {format_count(results.class_sizes.sum(), 'row')} by "
        f"exact k-nearest neighbours, using knnlab {__version__}."
    ]
    if made := ingest.get("generate"):
        flips = f", and {100 * made['label_noise']:g}% of the labels changed at random"
        sentences.append(
            f"The data was generated: a Gaussian cluster for each class, with a standard deviation "
            f"of {made['noise']:g}{flips * bool(made['label_noise'])} (seed {made['seed']})."
        )
    used = {
        *schema.names,
        *schema.label_columns,
        schema.group,
        *["file"] * (schema.labels_apart and schema.kind != "table"),
    }
    if unused := [name for name in schema.columns if name not in used]:
        named = (
            name + f" ({schema.left_out.get(name)})" * (name in schema.left_out) for name in unused
        )
        sentences.append(
            f"We left out the column{'s' * (len(unused) > 1)} {format_list(named, 12, 80)}."
        )
    return sentences


def _design(results: Results) -> str:
    split, held = results.inputs["split"].settings, [len(part.test) for part in results.parts]
    share = f"{sum(held) / len(held) / len(results.rows.labels):.0%}"
    times = f", {split['repeats']} times" if split.get("repeats", 1) > 1 else ""
    match split["method"]:
        case "test_path":
            return f"A separate set of {format_count(held[0], 'row')} was the test set."
        case "stratified":
            return (
                f"A stratified random sample of {_between(held, 'row')} ({share}) was held out for "
                f"testing{times} (seed {split['seed']})."
            )
        case "kfold":
            return (
                f"Performance was estimated by an outer stratified {split['folds']}-fold "
                f"cross-validation{times} (seed {split['seed']})."
            )
        case "none":
            return "No rows were held out for testing."
        case end:
            return f"The {end} {format_count(held[0], 'row')} ({share}) made the test set."


def _grouping(results: Results) -> list[str]:
    if not (grouping := results.grouping):
        return []
    same = f"the same {shorten(grouping.column)}" if grouping.column else "identical features"
    method = results.inputs["split"].settings["method"]
    splits = method in ("stratified", "kfold") or (
        method in ("first", "last") and not grouping.automatic
    )
    places = " and ".join(["split"] * splits + ["cross-validation fold"] * bool(results.cv))
    return [f"Rows with {same} were kept on one side of every {places}."] if places else []


def _handicaps(results: Results) -> list[str]:
    sentences, own = [], results.handicaps
    if own.get("train_size") not in (None, 1):
        rows = _between([len(part.train) for part in results.parts], "row")
        sentences.append(f"Each split was trained on a stratified random sample of {rows}.")
    if own.get("label_noise"):
        sentences.append(
            f"A random {100 * own['label_noise']:g}% of each split's training rows were given "
            "another class's label; test labels were left true."
        )
    return sentences


def _values(values: list[Any]) -> str:
    """A long, even run of k is given by its ends."""
    if len(values) > 4 and all(isinstance(value, int) for value in values):
        step = values[1] - values[0]
        if step > 0 and values == list(range(values[0], values[-1] + 1, step)):
            return f"{values[0]} to {values[-1]} in steps of {step}"
    return format_list(map(value_text, values), 30)


def _tuning(results: Results) -> list[str]:
    cv, criteria = (
        {"folds": results.settings.cv_folds, "repeats": results.settings.cv_repeats},
        results.criteria,
    )
    if not results.cv:
        return ["The settings were fixed in advance."]
    loo = "leave-one-group-out" if results.grouping else "leave-one-out"
    scheme = loo if cv["folds"] == "loo" else f"stratified {cv['folds']}-fold"
    repeated = f", repeated {cv['repeats']} times," if cv["repeats"] > 1 else ""
    procedure = f"{scheme} cross-validation{repeated} on the training rows"
    if not results.tuned:
        return [f"The settings were fixed in advance, and scored by {procedure}."]
    tried = results.tried | {
        "dimensions": ["all" if d is None else d for d in results.tried["dimensions"]]
    }
    grid = "; ".join(f"{key}: {_values(tried[key])}" for key in results.tuned)
    top = "highest" if SCORES[criteria.by].greater_is_better else "lowest"
    name = results.by_words + " (classes weighted equally)" * (
        criteria.options.equal_classes and criteria.by in ("brier", "log_loss")
    )
    sentences = [
        f"Among {len(results.usable):,} candidates ({grid}), that with the "
        f"{SELECTION_RULES[criteria.rule].description.format(top)} {name} in {procedure} was chosen"
        + ", and of equals the smallest k" * (criteria.rule == "best" and "k" in results.tuned)
        + "."
    ]
    if criteria.blend > 1 and len(results.spaces) > 1:
        sentences.append(
            f"To it {format_count(criteria.blend - 1, 'further pick')} were added one at a time, "
            "from each "
            "distance's best candidate, so that their mean out-of-fold probabilities scored best."
        )
    if len(results.parts) > 1:
        sentences.append(
            "Each split was tuned on its own, and the final model on their mean scores."
        )
    return sentences


def _cutoff(results: Results) -> list[str]:
    rule, options = results.criteria.cutoff, results.criteria.options
    if rule is None or options.positive is None:
        return []
    start = f"A row was called “{shorten(results.classes[options.positive])}” from a probability of"
    if rule.fixed is not None:
        return [f"{start} {rule.fixed:g}."]
    goal = f"the best {SCORES[rule.score].description}"
    if rule.constrained_rate:
        goal += f" at a {rule.constrained_rate} of at least {rule.minimum:g}"
    elif rule.score == "cost":
        goal = (
            f"the least cost ({options.false_negative:g} for a miss, {options.false_positive:g} for a "
            "false alarm)"
        )
    each = "; each split learnt its own" * (len(results.parts) > 1)
    return [f"{start} {results.choice.cutoff:.4g}, the cut-off with {goal} out of fold{each}."]


def _pick(own: Candidate) -> str:
    votes = WEIGHTINGS[own.vote.weights].description.replace(
        "temperature", f"{own.vote.temperature:g}"
    )
    text = f"k = {own.k}, the {METRICS[own.distance.metric].description} distance and {votes}"
    if own.distance.transform != "none":
        kept = (
            format_count(own.distance.dimensions, "dimension")
            if isinstance(own.distance.dimensions, int)
            else ""
        )
        kept = (
            f"{own.distance.dimensions:.0%} of the variance"
            if isinstance(own.distance.dimensions, float)
            else kept
        )
        words = (
            "latent semantic analysis"
            if own.distance.terms and own.distance.transform == "pca"
            else TRANSFORMS[own.distance.transform].description
        )
        text += f", after {words}" + f" ({kept})" * bool(kept)
    if own.distance.editing != "none":
        text += f", on training rows edited by {EDITINGS[own.distance.editing].description.format(k=own.distance.editing_k)}"
    if own.vote.priors == "uniform":
        text += ", with each class's votes divided by its number of training rows"
    if own.vote.max_distance is not None:
        text += f", with no vote beyond a distance of {own.vote.max_distance:g} but the nearest's"
    return text


def _model(results: Results) -> list[str]:
    own, features, shares = (
        results.selected,
        results.description["features"],
        results.choice.weights,
    )
    sentences = [f"The final model used {_pick(own)}."]
    if len(shares) > 1:
        picks = "; ".join(f"{share:.0%} {_pick(pick)}" for pick, share in shares.items())
        sentences = [f"The final model averaged {len(shares)} votes: {picks}."]
    ties = (
        "shared the remaining votes"
        if own.vote.distance_ties == "share"
        else "were taken in file order"
    )
    level = (
        "the class with the nearest voter" if own.vote.vote_ties == "nearest" else "the first label"
    )
    decides = len(shares) == 1 and results.choice.cutoff is None
    sentences.append(
        f"Rows tied at the k-th distance {ties}{f', and a tied vote went to {level}' * decides}."
    )
    if results.schema.cuts:
        cut = " or ".join(dict.fromkeys(_TERMS[str(pick.distance.terms)] for pick in shares))
        if has_unspaced("".join(results.schema.terms)):
            cut += " (Chinese and Japanese into characters and short runs of them)"
        sentences.append(
            f"Documents were cut into {cut}, weighted by TF-IDF with logarithmic counts, and "
            "given unit length."
        )
    elif not results.schema.levels.all():
        scalings = " or ".join(
            dict.fromkeys(SCALINGS[pick.distance.scaling].description for pick in shares)
        )
        sentences.append(
            f"{'Pixels' if results.schema.picture else 'Numeric features'} were {scalings}."
        )
    if any(feature["missing"] for feature in features if feature["kind"] != "category"):
        sentences.append("Missing numbers were replaced by the training rows' median.")
    if (results.schema.levels > 0).any():
        sentences.append(
            "Each value of a category, missing included, became a column of its own."
            if results.learnt
            else "Categories were compared as equal or different, with missing as a category."
        )
    learns = any(
        pick.distance.normalization != "none" or pick.distance.transform != "none"
        for pick in shares
    )
    if learns and (results.cv or results.test):
        sentences.append(
            "All preprocessing was learnt from the training rows of each split and fold only."
        )
    return sentences


def _interval_method(results: Results) -> str:
    several, score = len(results.parts) > 1, SCORES[results.score]
    if uses_delong_interval(
        results.outcomes, results.score, results.grouping is not None, results.criteria.options
    ):
        return "DeLong's"
    is_of_each = score.averages_classes and (score.of == "classes" or results.positive is None)
    method = "Wilson's for each class, combined" if is_of_each else "Wilson's"
    method = method if score.rates else "a score interval from each row's influence"
    causes = ["the groups"] * bool(results.grouping) + ["the splits' shared rows"] * several
    return f"{method}, widened for {' and '.join(causes)}" if causes else method


def _outcome(results: Results) -> list[str]:
    if not results.test:
        if not results.cv:
            return []
        bias = ", which is optimistic as the same rows made the choice" * (len(results.usable) > 1)
        mean = results.selection["cv"][results.score]["mean"]
        return [f"The cross-validated {results.score_words} was {mean:.3f}{bias}."]
    if (score := results.test["score"])["value"] is None:
        return []
    if score["interval"]:
        low, high = score["interval"]
        interval = f"95% interval {low:.3f} to {high:.3f}; {_interval_method(results)}"
    else:
        interval = f"no interval, because {score['no_interval']}"
    return [
        f"The {results.score_words} on {headline.tested_rows(results)} was {score['value']:.3f} "
        f"({interval})."
    ]


def _rivals(results: Results) -> list[str]:
    if not (contest := results.rivals):
        return []
    names = " and ".join(headline.RIVALS[name] for name in contest.distinct("variant")[1:])
    tests = " or ".join(text for key, text in TEST_NAMES.items() if key in contest.distinct("test"))
    same = ", with the same cut-off rule" * bool(results.criteria.cutoff)
    same += ", with the same priors" * any(
        own.first.vote.priors == "uniform" for own in results.choices
    )
    return [
        (
            f"As rivals, scikit-learn's {names.replace('the ', '')} had their default settings "
            f"and the same splits{same}"
        )
        + f"; they were compared by {tests}, with Holm's correction" * bool(tests)
        + "."
    ]


def paragraph(results: Results) -> str:
    parts = (_data(results), [_design(results)], _grouping(results), _handicaps(results))
    more = (
        _tuning(results),
        _model(results),
        _cutoff(results),
        _outcome(results),
        _rivals(results),
    )
    ablation = results.comparison.method() if results.comparison else []
    return " ".join(sentence for some in (*parts, *more, ablation) for sentence in some)
