"""The sentences on how the rivals and an ablation's variants were compared with the base."""

from knnlab.constants import BASE, LEVEL
from knnlab.methods.rivals import RIVALS
from knnlab.report.comparison import Comparison, ExperimentRow
from knnlab.report.formatting import format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, join_with_and, join_with_or
from knnlab.text.phrases import format_list

_TEST_NAMES = {
    "mcnemar": "McNemar's exact test",
    "paired_t": (
        "a paired t-test over the test rows or their groups or blocks, corrected for the variance "
        "that comes from the training rows"
    ),
}


def _name_tests(rows: list[ExperimentRow]) -> str:
    """Return the names of the tests that those rows had, or "" if they had none."""
    used = {row.test for row in rows}
    return join_with_or([name for test, name in _TEST_NAMES.items() if test in used])


def describe_rivals(results: Results) -> list[str]:
    """Return which rivals were fitted, what they shared with the kNN, and how they were tested."""
    rivals = results.rivals
    if rivals is None:
        return []
    shared = [fill("the same splits")]
    if results.selection_settings.cutoff:
        shared.append(fill("with the same cut-off rule"))
    if any(model.first.vote.priors == "uniform" for model in results.split_models):
        shared.append(fill("with the same priors"))
    if rivals.has_tests:
        template = (
            "As rivals, scikit-learn's {rivals} had their default settings and {shared}; they were "
            "compared by {tests}, with Holm's correction."
        )
    else:
        template = "As rivals, scikit-learn's {rivals} had their default settings and {shared}."
    sentence = fill(
        template,
        rivals=join_with_and([RIVALS[name].name for name in rivals.variants[1:]]),
        shared=", ".join(shared),
        tests=_name_tests(rivals.rows),
    )
    return [sentence]


def describe_ablation(ablation: Comparison) -> list[str]:
    """Return an ablation's conditions and variants, and how the variants were tested."""
    sentences = [_describe_conditions(ablation)] if ablation.crossed else []
    rows = [row for row in ablation.rows if row.variant != BASE and not row.rival]
    if not rows:
        return sentences
    tests = _name_tests(rows)
    if not tests:
        template = "The variants ({variants}) were scored, but not tested against the base."
    elif ablation.crossed:
        template = (
            "The variants ({variants}) were compared with the base on the same test rows within "
            "each condition by {tests}, with Holm's correction over the data set's tests at a "
            "level of {level}."
        )
    else:
        template = (
            "The variants ({variants}) were compared with the base on the same test rows by "
            "{tests}, with Holm's correction over the data set's tests at a level of {level}."
        )
    variants = format_list(dict.fromkeys(row.variant for row in rows), 12, 100)
    return [*sentences, fill(template, variants=variants, tests=tests, level=LEVEL)]


def _describe_conditions(ablation: Comparison) -> str:
    keys = []
    for key in ablation.crossed:
        values = dict.fromkeys(format_value(row.values[key]) for row in ablation.rows)
        keys.append(f"{key} ({format_list(values, 30)})")
    return fill_plural(
        "The experiment was repeated for each value of {keys}.",
        "The experiment was repeated for each combination of {keys}.",
        len(keys),
        keys=join_with_and(keys),
    )
