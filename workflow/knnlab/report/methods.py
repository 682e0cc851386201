"""A methods paragraph that can be pasted into a paper."""

from typing import Any

from knnlab import __version__
from knnlab.common.text import count, listing, shorten
from knnlab.evaluation.scores import SCORES
from knnlab.preprocess.editing import EDITINGS
from knnlab.preprocess.scaling import SCALINGS
from knnlab.report import wording
from knnlab.report.results import Results
from knnlab.search.metrics import METRICS
from knnlab.store.files import Json
from knnlab.tuning.selection import RULES
from knnlab.voting.weights import WEIGHTS


def _design(results: Results, config: Json) -> str:
    split = config["split"]
    share = f"{100 * split['test_ratio']:g}%"
    times = f", {split['repeats']} times" if split["repeats"] > 1 else ""
    if config["data"]["test_path"]:
        return f"A separate set of {count(len(results.parts[0].held), 'row')} was the test set."
    return {
        "stratified": (
            f"A stratified random {share} of the rows was held out for testing{times} (seed"
            f" {split['seed']})."
        ),
        "first": f"The first {share} of the rows were held out for testing.",
        "last": f"The last {share} of the rows were held out for testing.",
        "kfold": (
            f"Performance was estimated by an outer stratified {split['folds']}-fold"
            f" cross-validation{times} (seed {split['seed']})."
        ),
        "none": "No rows were held out for testing.",
    }[split["method"]]


def _values(values: list[Any]) -> str:
    """A long, even run of k is given by its ends."""
    if len(values) > 4 and isinstance(values[0], int):
        step = values[1] - values[0]
        if step > 0 and values == list(range(values[0], values[-1] + 1, step)):
            return f"{values[0]} to {values[-1]} in steps of {step}"
    return listing(("none" if value is None else value for value in values), 30)


def _tuning(results: Results, config: Json) -> str:
    cv, model, name = config["cv"], results.settings["model"], results.score_words
    if not results.cv:
        return "The settings were fixed in advance."
    loo = "leave-one-group-out" if results.grouping else "leave-one-out"
    scheme = loo if cv["folds"] == "loo" else f"stratified {cv['folds']}-fold"
    repeated = f", repeated {cv['repeats']} times," if cv["repeats"] > 1 else ""
    procedure = f"{scheme} cross-validation{repeated} on the training rows"
    if not results.tuned:
        return f"The settings were fixed in advance, and scored by {procedure}."
    grid = "; ".join(f"{key}: {_values(model[key])}" for key in results.tuned)
    top = "highest" if SCORES[results.score].greater_is_better else "lowest"
    rule = RULES[config["select"]["rule"]].words.format(top)
    return (
        f"Among {len(results.usable):,} candidates ({grid}), that with the {rule} {name} in"
        f" {procedure} was chosen."
    )


def _model(results: Results) -> list[str]:
    own, features = results.selected, results.description["features"]
    ties = (
        "shared the remaining votes" if own.distance_ties == "share" else "were taken in file order"
    )
    level = "the class with the nearest voter" if own.vote_ties == "nearest" else "the first label"
    sentences = [
        f"The final model used k = {own.k}, the"
        f" {METRICS[own.metric].words} distance and"
        f" {WEIGHTS[own.weights].words}; rows tied at the k-th distance"
        f" {ties}, and a tied vote went to {level}."
    ]
    if own.scaling == "none":
        sentences.append("Features were not scaled.")
    else:
        sentences.append(
            f"Numeric features were {SCALINGS[own.scaling].words}, with"
            " statistics from the training rows of each split and fold only."
        )
    if any(feature["missing"] for feature in features if feature["kind"] != "category"):
        sentences.append("Missing numbers were replaced by the training rows' median.")
    if results.schema.levels.any():
        sentences.append(
            "Categories were compared as equal or different, with missing as a category."
        )
    if own.editing != "none":
        sentences.append(
            f"Training rows were edited by {EDITINGS[own.editing].words.format(k=own.editing_k)}."
        )
    if own.priors == "uniform":
        sentences.append("Each class's votes were divided by its number of training rows.")
    if own.max_distance is not None:
        sentences.append(
            f"Neighbours beyond a distance of {own.max_distance:g} did not vote, unless they were"
            " the nearest."
        )
    return sentences


def _outcome(results: Results) -> list[str]:
    if not results.test:
        if not results.cv:
            return []
        bias = ", which is optimistic as it is the best of several" * (len(results.usable) > 1)
        return [f"The cross-validated {results.score_words} was {results.cv['mean']:.3f}{bias}."]
    score = results.test["score"]
    if score["interval"]:
        low, high = score["interval"]
        interval = f"95% interval {low:.3f} to {high:.3f}; {_interval_method(results)}"
    else:
        interval = f"no interval, because {score['no_interval']}"
    return [
        f"The {results.score_words} on {wording.tested_rows(results)} was"
        f" {score['value']:.3f} ({interval})."
    ]


def _interval_method(results: Results) -> str:
    several, is_accuracy = len(results.parts) > 1, results.score == "accuracy"
    if is_accuracy and not results.grouping:
        return "corrected resampled t, at least as wide as Wilson's" if several else "Wilson's"
    causes = ["the groups"] * bool(results.grouping) + ["the splits' shared rows"] * several
    method = "Wilson's" if is_accuracy else "Wilson's for each class, combined"
    return f"{method}, widened for {' and '.join(causes)}" if causes else method


def _grouping(results: Results, config: Json) -> list[str]:
    if not (grouping := results.grouping):
        return []
    same = f"the same {shorten(grouping.column)}" if grouping.column else "identical features"
    is_fixed = grouping.automatic and config["split"]["method"] in ("first", "last")
    splits = results.test and not is_fixed and not config["data"]["test_path"]
    places = " and ".join(["split"] * bool(splits) + ["fold"] * bool(results.cv))
    return [f"Rows with {same} were kept on one side of every {places}."] if places else []


def _handicaps(results: Results) -> list[str]:
    sentences, own = [], results.handicaps
    if own.get("train_size") not in (None, 1):
        low, high = (end(len(part.train) for part in results.parts) for end in (min, max))
        rows = f"{low:,} to " * (low < high) + count(high, "row")
        sentences.append(f"Each split was trained on a stratified random sample of {rows}.")
    if own.get("label_noise"):
        sentences.append(
            f"A random {100 * own['label_noise']:g}% of each split's training rows were given "
            "another class's label; test labels were left true."
        )
    return sentences


def paragraph(results: Results) -> str:
    config, schema = results.study["config"], results.schema
    sentences = [
        (
            f"We predicted “{shorten(schema.label)}” ({count(len(schema.classes), 'class')}) from"
            f" {count(len(schema.features), 'feature')} in"
            f" {count(results.class_sizes.sum(), 'row')} by exact k-nearest neighbours, using"
            f" knnlab {__version__}."
        ),
        _design(results, config),
    ]
    sentences += _grouping(results, config) + _handicaps(results)
    sentences.append(_tuning(results, config))
    if results.tuned and len(results.parts) > 1:
        sentences.append(
            "Each split was tuned on its own, and the final model on their mean scores."
        )
    sentences += [*_model(results), *_outcome(results)]
    sentences += results.comparison.method() if results.comparison else []
    return " ".join(sentences)
