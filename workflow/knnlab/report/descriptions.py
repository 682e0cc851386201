"""Descriptions of the data and of the selected model, which the terminal and the page share."""

from collections.abc import Iterable

import numpy as np

from knnlab.arrays.series import count_points
from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import OPTIONAL_KEYS, Candidate
from knnlab.methods.scores import SCORES
from knnlab.records.evaluation import ClassificationScores
from knnlab.report.formatting import format_number, format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_phrases, join_sentences
from knnlab.text.phrases import format_count, format_list, shorten

_DEFAULTS = Candidate(k=1).to_keys() | dict.fromkeys(("estimate", "ridge", *OPTIONAL_KEYS))
_ALWAYS_SHOWN = ("k", "weights", "scaling", "metric")
_SHOWN_ONLY_IF_SET = ("dimensions", "temperature", "terms", "ridge")


def get_shown_settings(candidate: Candidate, keys: Iterable[str]) -> dict[str, str]:
    """Return a candidate's values of those keys as text, without optional ones left unset."""
    values = candidate.to_keys()
    return {
        key: format_value(values[key])
        for key in keys
        if key in values and (key not in _SHOWN_ONLY_IF_SET or values[key] != _DEFAULTS[key])
    }


def describe_final_model(results: Results) -> list[str]:
    """Return a line for each ensemble member, and one for any cut-off.

    A member has its main settings, and any other that was tuned or is not the default.
    """
    model = results.final_model
    lines = []
    for member, weight in model.weights.items():
        values = member.to_keys()
        keys = [
            key
            for key in values
            if key in _ALWAYS_SHOWN or key in results.tuned_keys or values[key] != _DEFAULTS[key]
        ]
        shown = get_shown_settings(member, keys)
        line = join_phrases(f"{key} = {value}" for key, value in shown.items())
        if len(model.weights) > 1:
            whole = fill("the prediction") if results.task == "regression" else fill("the vote")
            template = "{weight:.0%} of {whole}: {settings}"
            line = fill(template, weight=weight, whole=whole, settings=line)
        lines.append(line)
    if model.cutoff is not None and results.positive_name is not None:
        template = "a row is predicted “{name}” if its probability is at least {cutoff:.4g}"
        lines.append(fill(template, name=shorten(results.positive_name), cutoff=model.cutoff))
    elif model.cutoff is not None:
        template = "a label is predicted if its probability is at least {cutoff:.4g}"
        lines.append(fill(template, cutoff=model.cutoff))
    return lines


def name_label(results: Results) -> str:
    """Return the label's name in quotes, or for several columns of labels their number."""
    if results.task == "multilabel" and results.schema.one_hot:
        return format_count(len(results.classes), "label")
    return f"“{shorten(results.schema.label)}”"


def describe_tested_rows(results: Results) -> str:
    """Return a phrase that counts the test rows, or over several splits the test predictions."""
    n_predictions = len(results.predictions.row)
    if not results.has_several_splits:
        return format_count(n_predictions, "test row")
    return fill(
        "{predictions} in {n_splits} splits",
        predictions=format_count(n_predictions, "test prediction"),
        n_splits=len(results.splits),
    )


def describe_costs(results: Results) -> list[str]:
    """Return what each mistake costs, and the test rows' cost unless that is the main score."""
    if not results.settings.select["costs"] or results.positive_name is None:
        return []
    options = results.selection_settings.options
    sentences = [
        fill(
            "Missing a “{name}” costs {false_negative:g}, and a false alarm {false_positive:g}.",
            name=shorten(results.positive_name),
            false_negative=options.false_negative,
            false_positive=options.false_positive,
        )
    ]
    if isinstance(results.test, ClassificationScores) and results.score_name != "cost":
        cost = results.test.binary["cost"].value
        if cost is not None:
            value = format_number("cost", cost)
            sentences.append(fill("The cost per test row is {value}.", value=value))
    return sentences


def describe_features(results: Results) -> str | None:
    """Return a phrase for the features, or None if they are a dense table's own columns."""
    schema = results.schema
    encoding = results.encodings.get(results.final_model.first.distance.encoder)
    if encoding:
        rows = fill("the documents in {columns}", columns=format_list(schema.names))
        template = "{rows}, encoded as vectors of {n:,} numbers"
        return fill(
            template, rows=rows if results.is_text else fill("images"), n=encoding.n_dimensions
        )
    if results.is_text and results.n_terms is None:
        return fill("the documents in {columns}", columns=format_list(schema.names))
    if results.is_text:
        if results.has_several_splits:
            template = (
                "the documents in {columns}, with {terms} in the training rows of the first split"
            )
        else:
            template = "the documents in {columns}, with {terms} in the training rows"
        terms = format_count(results.n_terms or 0, "term")
        return fill(template, columns=format_list(schema.names), terms=terms)
    if schema.picture:
        if schema.picture.channels > 1:
            template = "images of {width} x {height} pixels, in colour"
        else:
            template = "images of {width} x {height} pixels, in grey"
        return fill(template, width=schema.picture.width, height=schema.picture.height)
    if schema.n_channels:
        return _describe_series(results)
    if schema.holds_distances:
        return fill(
            "precomputed distances to {rows}", rows=format_count(len(schema.features), "row")
        )
    if schema.kind == "bits":
        return fill("strings of {n:,} bits", n=len(schema.features))
    if schema.is_sparse:
        return fill("{n:,}, stored as a sparse matrix", n=len(schema.features))
    return None


def _describe_series(results: Results) -> str:
    n_channels = results.schema.n_channels
    lengths = count_points(results.data.features[: results.n_rows], n_channels)
    points = format_count(lengths.max(), "point")
    if lengths.min() < lengths.max():
        points = fill("{shortest:,} to {points}", shortest=lengths.min(), points=points)
    if n_channels == 1:
        return fill("time series of {points}", points=points)
    return fill("time series of {points} in {n:,} channels", points=points, n=n_channels)


def explain_selection(results: Results) -> str:
    """Return how the first ensemble member stands among the candidates in cross-validation."""
    assert results.cv
    selected = results.final_model.first
    mean_scores = results.candidate_scores.mean.mean(axis=0)  # Over the train/test splits.
    by = results.selection_settings.by
    value = format_number(by, mean_scores[results.candidates.index(selected)])
    score = results.describe_score(by)
    if len(results.usable_candidates) == 1:
        template = "The settings were fixed. In cross-validation their {score} is {value}."
        return fill(template, score=score, value=value)

    if results.has_several_splits:
        template = (
            "With k = {k}, the {score} in cross-validation is {value}, averaged over the splits."
        )
    else:
        template = "With k = {k}, the {score} in cross-validation is {value}."
    sentences = [
        fill(template, k=selected.k, score=score, value=value),
        _compare_with_best(results),
    ]
    if len(results.final_model.weights) > 1:
        sentences.append(
            fill("The ensemble reaches {value}.", value=format_number(by, results.cv.mean))
        )
    return join_sentences(sentences)


def _compare_with_best(results: Results) -> str:
    """Return a sentence on whether the selected candidate scored best, and on any tie."""
    selected = results.final_model.first
    mean_scores = results.candidate_scores.mean.mean(axis=0)
    sign = SCORES[results.selection_settings.by].sign
    best_value = mean_scores[np.nanargmax(sign * mean_scores)]
    is_best = np.isclose(mean_scores, best_value, rtol=TOLERANCE, atol=0)
    best = [results.candidates[position] for position in np.flatnonzero(is_best)]
    if selected not in best:
        return fill(
            "The best is {value}, with k = {k}; the rule one_se takes the largest k within one "
            "standard error of it.",
            value=format_number(results.selection_settings.by, best_value),
            k=best[0].k,
        )

    tied_ks = sorted({candidate.k for candidate in best} - {selected.k})
    if tied_ks and selected.k < tied_ks[0]:
        template = "That is the best, tied with k = {ks}. The smallest is taken."
    elif tied_ks:
        template = (
            "That is the best, tied with k = {ks}. The largest within one standard error is taken."
        )
    elif len(best) > 1:
        template = "That is the best of {n:,} candidates, tied with other settings at this k."
    else:
        template = "That is the best of {n:,} candidates."
    return fill(template, ks=format_list(tied_ks), n=len(results.usable_candidates))
