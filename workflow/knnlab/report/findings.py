"""What the splits, the choice and the test rows say about how the score should be read.

Each check returns its finding's message, or None. Its name is the finding's code. Advice is given
only where it has not been taken yet and can be, and in a form to paste.
"""

from dataclasses import replace

import numpy as np

from knnlab.diagnostics.finding import Finding
from knnlab.evaluation.intervals import LEAST_GROUPS, TINY_CLASSES
from knnlab.features import findings as convert
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import span
from knnlab.report.headline import baseline_words, clears_baseline, is_about_positives
from knnlab.report.results import Results
from knnlab.text.phrases import format_count, format_list, format_option, shorten

_SMALL_DATA, _MANY_TIES, _DOMINANT, _FEW_POSITIVES = 500, 0.05, 0.9, 30
_KFOLD = format_option("split.method", "kfold")


def _with(fact: str, *advice: str | bool | None) -> str:
    """The fact, and the advice that applies."""
    return "; ".join([fact, *(own for own in advice if own and isinstance(own, str))]) + "."


def _is_one_draw(results: Results) -> bool:
    """Whether the test rows are a random share, which `kfold` could replace."""
    return bool(results.inputs["split"].settings["method"] == "stratified")


def imbalance(results: Results) -> str | None:
    if not results.is_uneven:
        return None
    sizes, names = results.class_sizes, results.classes
    commonest, rarest = sizes.argmax(), np.where(sizes, sizes, np.inf).argmin()
    is_handled = results.criteria.cutoff or "uniform" in results.tried["priors"]
    remedy = (
        format_option("select.cutoff", "tuned")
        if len(names) == 2 and results.cv
        else format_option("model.priors", "uniform")
    )
    return _with(
        f"Class {shorten(names[commonest])} has {format_count(sizes[commonest], 'row')} and class "
        f"{shorten(names[rarest])} only {sizes[rarest]:,}, so accuracy flatters",
        not is_handled and f"{remedy} finds more of the rare class",
        results.criteria.by == "accuracy"
        and bool(results.tuned)
        and f"{format_option('select.score', 'balanced_accuracy')} tunes for all classes alike",
    )


def duplicate_rows(results: Results) -> str | None:
    if not results.test:
        return None
    duplicate_ids, own = results.rows.duplicate_ids, results.outcomes
    seen = np.concatenate(
        [np.isin(duplicate_ids[part.test], duplicate_ids[part.train]) for part in results.parts]
    )
    if not seen.any():
        return None
    right = (own.y_pred == own.y_true)[~seen]
    others = (
        f"the accuracy on the other {len(right):,} is {right.mean():.4f}"
        if len(right)
        else "no new row was tested"
    )
    is_random = results.inputs["split"].settings["method"] in ("stratified", "kfold")
    tested = format_count(len(seen), "test row" if len(results.parts) == 1 else "test prediction")
    return _with(
        f"A training row has the same features as {seen.sum():,} of the {tested}, and {others}",
        is_random
        and not results.grouping
        and f"if they are copies, {format_option('data.group', 'duplicates')} keeps them together",
    )


def leaky_feature(results: Results) -> str | None:
    if not (leak := results.inputs["split"].facts["leaking_feature"]):
        return None
    name, dropped = (
        results.schema.names[leak["position"]],
        results.inputs["ingest"].settings["columns"]["drop"],
    )
    others = ", and no other feature 0.8" * (len(results.schema.features) > 1)
    return _with(
        f"{shorten(name)} alone reaches a balanced accuracy of {leak['balanced_accuracy']:.2f}{others}",
        bool(others)
        and f"if it is not known before the label is, use {format_option('data.drop', [*dropped, name])}",
    )


def unscaled_features(results: Results) -> str | None:
    features = results.description["features"]
    if results.selected.distance.scaling != "none" or len(features) < 2 or results.learnt:
        return None
    # A category's column varies about as much as a coin.
    deviations = np.array(
        [0.5 if own["kind"] == "category" else own["deviation"] or 0 for own in features]
    )
    variances = (deviations / (deviations.max() or 1)) ** 2
    if variances.max() <= _DOMINANT * variances.sum():
        return None
    return _with(
        f"Without scaling, {shorten(features[variances.argmax()]['name'])} holds "
        f"{variances.max() / variances.sum():.1%} of the variance and drowns the other features",
        "zscore" not in results.tried["scaling"]
        and f"try {format_option('model.scaling', 'zscore')}",
    )


def scaled_cosine(results: Results) -> str | None:
    own = results.selected
    if (
        own.distance.metric != "cosine"
        or own.distance.scaling == "none"
        or results.schema.levels.all()
    ):
        return None
    return _with(
        f"The cosine was taken after {own.distance.scaling} scaling, which changes the angles",
        "none" not in results.tried["scaling"]
        and f"embeddings and word counts usually want {format_option('model.scaling', 'none')}",
    )


def small_class(results: Results) -> str | None:
    labels, classes, folds = results.rows.labels, results.classes, results.settings.cv_folds
    trained = np.array(
        [np.bincount(p.get_labels(labels)[p.train], None, len(classes)) for p in results.parts]
    )
    fewest, own = np.where(trained > 0, trained, len(labels)).min(axis=0), results.selected
    needs = [(2, "both training and validation")] * bool(results.cv)
    if (
        own.vote.weights == "uniform"
        and own.vote.priors == "data"
        and results.choice.cutoff is None
    ):
        needs.append((own.k // 2 + 1, f"a majority of k = {own.k}"))
    if isinstance(folds, int):
        needs.append((folds, f"the {folds} folds"))
    needed, purpose = max(needs, default=(0, ""))
    small = [
        i for i in np.argsort(fewest, kind="stable") if fewest[i] < needed and trained[:, i].any()
    ]
    if not small:
        return None
    least = int(fewest[small[0]])
    return _with(
        f"Fewer training rows than the {needed} needed for {purpose}: class "
        + format_list(f"{shorten(classes[i], 30)} ({fewest[i]})" for i in small),
        needed == folds
        and least > 1
        and f"{format_option('cv.folds', least)} puts one in every fold",
        needed != folds
        and needed > 2
        and f"{format_option('model.k', f'1:2:{2 * least - 1}')} lets each win",
    )


def unseen_class(results: Results) -> str | None:
    labels = results.rows.labels
    held = [
        labels[p.test][~np.isin(labels[p.test], p.get_labels(labels)[p.train])]
        for p in results.parts
    ]
    if not len(unseen := np.concatenate(held)):
        return None
    return (
        f"Training has no row of class {format_list(results.classes[i] for i in np.unique(unseen))},"
        f" which makes {format_count(len(unseen), 'test row')} certain errors; check the labels' spelling"
        " and the split."
    )


def small_test_set(results: Results) -> str | None:
    rows = len(results.rows.labels)
    if not results.test or len(results.parts) > 1 or rows >= _SMALL_DATA:
        return None
    return _with(
        f"With only {format_count(rows, 'row')}, one split's score depends much on which rows are tested",
        _is_one_draw(results) and f"{_KFOLD} tests every row",
    )


def k_dropped(results: Results) -> str | None:
    edited = sorted({results.candidates[i].k for i in results.selection["dropped"]})
    causes = [
        f"k = {format_list(ks)} exceeds {limit}"
        for ks, limit in (
            (results.settings.dropped_ks, "the rows of the smallest training part"),
            (edited, "the rows that editing leaves some part"),
        )
        if ks
    ]
    return f"Not tried, because {', and '.join(causes)}." if causes else None


def dimensions_dropped(results: Results) -> str | None:
    dropped = results.settings.dropped_dimensions
    lists = "; ".join(f"{format_list(values)} for {name}" for name, values in dropped.items())
    return (
        f"Not tried, because some part cannot give them: model.dimensions {lists}."
        if lists
        else None
    )


def few_positives(results: Results) -> str | None:
    if not (results.test and results.positive is not None and is_about_positives(results)):
        return None
    own, name = results.outcomes, shorten(results.classes[results.positive])
    if (found := len(np.unique(own.row[own.y_true == results.positive]))) >= _FEW_POSITIVES:
        return None
    everyone = results.class_sizes[results.positive]
    return _with(
        f"The test rows hold only {found} of class {name}, so every figure about it is rough",
        _is_one_draw(results) and bool(found < everyone) and f"{_KFOLD} tests all {everyone:,}",
    )


def k_at_edge(results: Results) -> str | None:
    ks = results.grid.ks
    if len(ks) < 2 or results.selected.k != ks[-1]:
        return None
    if (most := min(2 * ks[-1] + 1, results.inputs["folds"].facts["smallest_training_set"])) < ks[
        -1
    ] + 2:
        return None
    further = format_option("model.k", f"1:{2 * (1 + most // 100)}:{most}")
    return f"The chosen k, {ks[-1]}, is the largest that was tried; {further} tries larger ones."


def no_interval(results: Results) -> str | None:
    if not results.test or not (obstacle := results.judged["no_interval"]):
        return None
    groups = len(np.unique(results.rows.groups)) if results.grouping else LEAST_GROUPS + 1
    design: str | bool = (
        f"that takes at least {LEAST_GROUPS} groups" if groups < LEAST_GROUPS else False
    )
    if obstacle == TINY_CLASSES:
        design = f"{format_option('split.method', 'stratified')} would give them"
    elif not design and _is_one_draw(results):
        design = (
            _KFOLD + f" {format_option('split.folds', groups)}" * (groups < 5) + " tests every row"
        )
    return _with(f"There is no interval and no verdict, because {obstacle}", design)


def no_better_than_baseline(results: Results) -> str | None:
    score = results.judged if results.test else {}
    if not score.get("interval") or clears_baseline(score):
        return None
    name = SCORES[score["name"]].describe(results.positive_name)
    return (
        f"The interval of the {name}, {span(score['interval'])}, does not "
        f"clear the {score['baseline']:.4f} of {baseline_words(score['name'])}, so do not rely on "
        "this model."
    )


def many_ties(results: Results) -> str | None:
    test = results.test
    if not test or test["tied"] <= _MANY_TIES * test["rows"]:
        return None
    return _with(
        f"{test['tied']:,} of {format_count(test['rows'], 'prediction')} involved a tie, so other "
        "tools may "
        "answer differently",
        results.tried["weights"] == ["uniform"]
        and results.selected.k > 1
        and f"{format_option('model.weights', 'inverse_square')} makes ties rarer",
    )


def no_known_term(results: Results) -> str | None:
    if not (results.test and results.schema.cuts):
        return None
    blank = results.inputs["predict"].facts["n_rows_without_terms"]
    return next((own.message for own in convert.no_known_term(blank, "of the test rows")), None)


CHECKS = (
    *(imbalance, duplicate_rows, leaky_feature, unscaled_features, scaled_cosine, small_class),
    *(unseen_class, small_test_set, k_dropped, dimensions_dropped, few_positives, k_at_edge),
    *(no_interval, no_better_than_baseline, many_ties, no_known_term),
)


def all_findings(results: Results) -> list[Finding]:
    of_run = [Finding(check.__name__, text) for check in CHECKS if (text := check(results))]
    # Of the two on duplicate rows, the one that has seen the test rows says more.
    codes = {finding.code for finding in of_run}
    found = [Finding(**own) for own in results.description["findings"] if own["code"] not in codes]
    if "apply" in results.inputs:
        found = [
            replace(own, message=own.message.replace("; " + convert.CLASSIFY_ADVICE, ""))
            for own in found
        ]
        found += [Finding(**own) for own in results.inputs["new_rows"].json("findings.json")]
    return found + of_run


def _without_advice(own: Finding) -> Finding:
    """An option would change the base, and not the variant."""
    clauses = (clause for clause in own.message[:-1].split("; ") if "--set " not in clause)
    return replace(own, message="; ".join(clauses) + ".")


def of_variants(results: Results, own: list[Finding]) -> dict[str, list[Finding]]:
    """By their names, those that the base does not have. One may be why a variant wins."""
    known, found = {finding.code for finding in own} - {"leaky_feature"}, {}
    for variant, report in zip(
        results.study["variants"], results.task.all_of("variant"), strict=True
    ):
        theirs = (Finding(**one) for one in report.json("summary.json")["findings"])
        if new := [one for one in theirs if one.code not in known and one not in own]:
            found[variant["name"]] = list(map(_without_advice, new))
    return found
