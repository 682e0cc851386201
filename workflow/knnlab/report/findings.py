"""What the splits, the choice and the test rows say about how the score should be read.

Each check returns its finding's message, or None. Its name is the finding's code.
"""

import numpy as np

from knnlab.common.finding import Finding
from knnlab.common.text import count, listing, shorten
from knnlab.evaluation.intervals import LEAST_GROUPS, TINY_CLASSES
from knnlab.evaluation.scores import SCORES
from knnlab.report.comparison import span
from knnlab.report.headline import baseline_words, clears_baseline, is_about_positives
from knnlab.report.results import Results

_SMALL_DATA, _MANY_TIES, _DOMINANT, _FEW_POSITIVES = 500, 0.05, 0.9, 30


def duplicate_rows(results: Results) -> str | None:
    if not results.test:
        return None
    twins, own = results.rows.twins, results.outcomes
    seen = np.concatenate([np.isin(twins[part.held], twins[part.train]) for part in results.parts])
    if not seen.any():
        return None
    right = (own.predicted == own.actual)[~seen]
    others = (
        f"the accuracy on the other {len(right):,} is {right.mean():.4f}"
        if len(right)
        else "no new row was tested"
    )
    is_fixed = results.inputs["split"].settings["method"] in ("test_path", "first", "last")
    advice = "" if is_fixed else "; if they are copies, set data.group: duplicates"
    return (
        f"A training row has the same features as {seen.sum():,} of the"
        f" {count(len(seen), 'test row')}, and {others}{advice}."
    )


def leaky_feature(results: Results) -> str | None:
    if not (leak := results.inputs["split"].facts["leak"]):
        return None
    return (
        f"{shorten(results.schema.names[leak[0]])} alone reaches a balanced accuracy of"
        f" {leak[1]:.2f}, and no other feature 0.8; if it is not known before the label is, add it"
        " to data.drop."
    )


def unscaled_features(results: Results) -> str | None:
    features = results.description["features"]
    if results.selected.scaling != "none" or len(features) < 2:
        return None
    # A category's column varies about as much as a coin.
    deviations = np.array(
        [0.5 if own["kind"] == "category" else own["deviation"] or 0 for own in features]
    )
    variances = (deviations / (deviations.max() or 1)) ** 2
    if variances.max() <= _DOMINANT * variances.sum():
        return None
    return (
        f"Without scaling, {shorten(features[variances.argmax()]['name'])} holds "
        f"{variances.max() / variances.sum():.1%} of the variance and drowns the other features; "
        "try model.scaling: zscore."
    )


def scaled_cosine(results: Results) -> str | None:
    own = results.selected
    if own.metric != "cosine" or own.scaling == "none" or results.schema.levels.all():
        return None
    return (
        f"The cosine was taken after {own.scaling} scaling, which changes the angles; embeddings "
        "and word counts usually want model.scaling: none."
    )


def small_class(results: Results) -> str | None:
    labels, classes, folds = results.rows.labels, results.classes, results.settings["cv"]["folds"]
    trained = np.array(
        [np.bincount(part.labels(labels)[part.train], None, len(classes)) for part in results.parts]
    )
    fewest = np.where(trained > 0, trained, len(labels)).min(axis=0)
    k = results.selected.k
    needs = [(k // 2 + 1, f"a majority of k = {k}"), (2, "both training and validation")]
    if isinstance(folds, int):
        needs.append((folds, f"the {folds} folds"))
    needed, purpose = max(needs)
    small = [
        f"{shorten(classes[i], 30)} ({fewest[i]})"
        for i in np.argsort(fewest, kind="stable")
        if fewest[i] < needed and trained[:, i].any()
    ]
    if not small:
        return None
    return (
        f"Fewer training rows than the {needed} needed for {purpose}: class {listing(small)}; "
        "collect more, merge rare classes, or lower model.k and cv.folds."
    )


def unseen_class(results: Results) -> str | None:
    labels = results.rows.labels
    held = [
        labels[part.held][~np.isin(labels[part.held], part.labels(labels)[part.train])]
        for part in results.parts
    ]
    if not len(unseen := np.concatenate(held)):
        return None
    return (
        f"Training has no row of class {listing(results.classes[i] for i in np.unique(unseen))},"
        f" which makes {count(len(unseen), 'test row')} certain errors; check the labels' spelling"
        " and the split."
    )


def small_test_set(results: Results) -> str | None:
    rows = int(results.class_sizes.sum())
    if not results.test or len(results.parts) > 1 or rows >= _SMALL_DATA:
        return None
    return (
        f"With only {count(rows, 'row')}, one split's score depends much on which rows are tested; "
        "split.method: kfold tests every row."
    )


def k_dropped(results: Results) -> str | None:
    edited = sorted({results.candidates[i].k for i in results.selection["dropped"]})
    causes = [
        f"k = {listing(ks)} exceeds {limit}"
        for ks, limit in (
            (results.settings["grid"]["dropped_ks"], "the rows of the smallest training part"),
            (edited, "the rows that editing leaves some part"),
        )
        if ks
    ]
    return (
        f"Not tried, because {', and '.join(causes)}; lower model.k to match." if causes else None
    )


def dimensions_dropped(results: Results) -> str | None:
    dropped = results.settings["grid"]["dropped_dimensions"]
    lists = "; ".join(f"{listing(values)} for {name}" for name, values in dropped.items())
    return (
        f"Not tried, because some part cannot give them: model.dimensions {lists}."
        if lists
        else None
    )


def few_positives(results: Results) -> str | None:
    if not (results.test and is_about_positives(results)):
        return None
    own = results.outcomes
    if (found := len(np.unique(own.row[own.actual == results.positive]))) >= _FEW_POSITIVES:
        return None
    is_random: bool = results.inputs["split"].settings["method"] == "stratified"
    return (
        f"The test rows hold only {found} of class "
        f"{shorten(results.classes[results.positive or 0])}, "
        "so every figure about that class is rough"
        + f"; split.method: kfold tests all {results.class_sizes[results.positive]:,}" * is_random
        + "."
    )


def k_at_edge(results: Results) -> str | None:
    ks = results.settings["grid"]["ks"]
    if len(ks) < 2 or results.selected.k != ks[-1]:
        return None
    return (
        f"The chosen k, {ks[-1]}, is the largest that was tried; extend model.k to see if a larger"
        " is better."
    )


def no_interval(results: Results) -> str | None:
    if not results.test or not (obstacle := results.judged["no_interval"]):
        return None
    groups = len(np.unique(results.rows.groups)) if results.grouping else LEAST_GROUPS + 1
    if obstacle == TINY_CLASSES:
        design = "fewer split.folds, or split.method: stratified, would give them"
    elif groups < LEAST_GROUPS:
        design = f"that takes at least {LEAST_GROUPS} groups, all tested by split.method: kfold"
    else:
        design = "split.method: kfold" + f" with split.folds: {groups}" * (groups < 5)
        design += " on all the rows in one file" * bool(results.rows.from_test_file.any())
        design += " tests every row, and would give them"
    return f"There is no interval and no verdict, because {obstacle}; {design}."


def no_better_than_baseline(results: Results) -> str | None:
    score = results.judged if results.test else {}
    if not score.get("interval") or clears_baseline(score):
        return None
    return (
        f"The interval of the {SCORES[score['name']].words}, {span(score['interval'])}, does not "
        f"clear the {score['baseline']:.4f} of {baseline_words(score['name'])}, so do not rely on "
        "this model."
    )


def many_ties(results: Results) -> str | None:
    test = results.test
    if not test or test["tied"] <= _MANY_TIES * test["rows"]:
        return None
    return (
        f"{test['tied']:,} of {count(test['rows'], 'prediction')} involved a tie, so other tools"
        " may answer differently; an odd k, distance weights or more features make ties rarer."
    )


CHECKS = (
    duplicate_rows,
    leaky_feature,
    unscaled_features,
    scaled_cosine,
    small_class,
    unseen_class,
    small_test_set,
    k_dropped,
    dimensions_dropped,
    few_positives,
    k_at_edge,
    no_interval,
    no_better_than_baseline,
    many_ties,
)


def all_findings(results: Results) -> list[Finding]:
    new_rows = results.inputs["new_rows"].json("findings.json") if "apply" in results.inputs else []
    of_run = [Finding(check.__name__, text) for check in CHECKS if (text := check(results))]
    # Of the two on duplicate rows, the one that has seen the test rows says more.
    codes = {finding.code for finding in of_run}
    of_data = [Finding(**own) for own in results.description["findings"] + new_rows]
    return [finding for finding in of_data if finding.code not in codes] + of_run
