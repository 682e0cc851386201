"""The sentences on how the rivals and an ablation's variants were compared with the base."""

from knnlab.constants import BASE, LEVEL
from knnlab.methods.editings import EDITINGS
from knnlab.methods.rivals import RIVALS
from knnlab.report.comparison import Comparison, ExperimentRow
from knnlab.report.formatting import format_value
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, join_items, join_with_and, translate
from knnlab.text.phrases import format_list, shorten

_MOST_VARIANTS = 20
_LONGEST_VARIANT = 200


def describe_rivals(results: Results) -> list[str]:
    """Return which rivals were fitted, what they shared with the kNN, and how they were tested."""
    rivals = results.rivals
    if rivals is None:
        return []
    sentences = [name_rivals(rivals.variants[1:])]
    if results.selection_settings.cutoff:
        sentences.append(fill("The cut-off rule was the same for every model."))
    if any(model.first.vote.priors == "uniform" for model in results.split_models):
        sentences.append(fill("The priors were the same for every model."))
    if rivals.has_tests:
        sentences += _describe_tests(
            [(translate(RIVALS[row.variant].name), row) for row in rivals.rows[1:]]
        )
        sentences.append(
            fill("The p-values had Holm's correction over the rivals; the intervals had none.")
        )
    return sentences


def name_rivals(names: list[str]) -> str:
    """Return the sentence that says which models those values of `rivals` stand for."""
    return fill_plural(
        "As a rival, scikit-learn's {rivals} had its default settings and the same splits.",
        "As rivals, scikit-learn's {rivals} had their default settings and the same splits.",
        len(names),
        rivals=join_with_and([translate(RIVALS[name].name) for name in names]),
    )


def describe_ablation(ablation: Comparison) -> list[str]:
    """Return an ablation's conditions, base and variants, and how the variants were tested."""
    sentences = [_describe_conditions(ablation)] if ablation.crossed else []
    rows = [row for row in ablation.rows if row.variant != BASE and not row.rival]
    if rows:
        sentences += _describe_variants(ablation, rows)
    sentences += _explain_keys(ablation)
    if not rows:
        return sentences
    if all(row.p is None for row in rows):
        return [*sentences, fill("The variants were scored, but not tested against the base.")]

    if ablation.crossed:
        sentences.append(fill("Each variant was compared with the base of the same condition."))
    sentences += _describe_tests([(_name_comparison(ablation, row), row) for row in rows])
    correction = fill(
        "The p-values had Holm's correction over the data set's tests, at a level of {level}; the "
        "intervals had none.",
        level=LEVEL,
    )
    return [*sentences, correction]


def _name_comparison(ablation: Comparison, row: ExperimentRow) -> str:
    name = ablation.name_experiment(row)
    if len(ablation.datasets) > 1:
        return fill("“{variant}” on {dataset}", variant=name, dataset=row.dataset)
    return f"“{name}”"


def _describe_tests(named_rows: list[tuple[str, ExperimentRow]]) -> list[str]:
    """Return the test that the comparisons had, or if they had several, which had which."""
    test_names = {
        "mcnemar": fill("McNemar's exact test"),
        "paired_t": fill("a paired t-test, corrected for the variance from the training rows"),
    }
    names_by_test: dict[str, list[str]] = {}
    for name, row in named_rows:
        names_by_test.setdefault(row.test, []).append(name)
    sentences = []
    for test, names in names_by_test.items():
        listed = format_list(names, _MOST_VARIANTS, _LONGEST_VARIANT)
        if test not in test_names:
            sentence = fill("No test could be made for {names}.", names=listed)
        elif len(names_by_test) == 1:
            sentence = fill(
                "Each difference was tested on the same test rows by {test}.", test=test_names[test]
            )
        else:
            sentence = fill(
                "For {names}, the difference was tested on the same test rows by {test}.",
                names=listed,
                test=test_names[test],
            )
        sentences.append(sentence)
    return sentences


def _describe_variants(ablation: Comparison, rows: list[ExperimentRow]) -> list[str]:
    """Return the base's values of the keys that vary, and what each variant sets them to."""
    rows_by_variant: dict[str, list[ExperimentRow]] = {}
    for row in rows:
        rows_by_variant.setdefault(row.variant, []).append(row)
    variants = []
    for name, of_variant in rows_by_variant.items():
        first = of_variant[0]
        if first.is_named_by_changes or not first.changed:
            variants.append(f"“{name}”")
        else:
            settings = _format_settings(of_variant, first.changed)
            variants.append(fill("{name} ({detail})", name=f"“{name}”", detail=settings))
    keys = list(dict.fromkeys(key for row in rows for key in row.changed))
    bases = [row for row in ablation.rows if row.variant == BASE]
    sentences = [
        fill_plural(
            "The variant {variants} repeated the base's whole experiment with that change.",
            "The variants {variants} each repeated the base's whole experiment with those changes.",
            len(variants),
            variants=format_list(variants, _MOST_VARIANTS, _LONGEST_VARIANT),
        )
    ]
    if keys:
        base = fill(
            "The base of the ablation was the experiment as configured, with {settings}.",
            settings=_format_settings(bases, keys),
        )
        sentences.insert(0, base)
    return sentences


def _format_settings(rows: list[ExperimentRow], keys: list[str]) -> str:
    """Return the keys with the values that they have in all those rows."""
    settings = []
    for key in keys:
        values = {format_value(row.values.get(key)) for row in rows}
        if len(values) == 1:
            settings.append(f"{key}={shorten(values.pop(), 60)}")
        else:
            settings.append(fill("{key} as each data set and condition has it", key=key))
    return join_items(settings)


def _explain_keys(ablation: Comparison) -> list[str]:
    """Return what the varied keys do to the training rows, which their names do not say."""
    sentences = []
    if "split.label_noise" in ablation.keys:
        sentences.append(
            fill(
                "The key split.label_noise is the share of each split's training rows that were "
                "given another class's label at random; test labels were left true."
            )
        )
    if "split.train_size" in ablation.keys:
        sentences.append(
            fill(
                "The key split.train_size is the share or the number of each split's training "
                "rows that were used; the test rows stayed the same."
            )
        )
    for name in dict.fromkeys(row.values.get("model.editing") for row in ablation.rows):
        if name in EDITINGS and name != "none":
            sentences.append(
                fill(
                    "With model.editing={name}, training rows were removed by {rule}.",
                    name=name,
                    rule=fill(EDITINGS[name].description, k="model.editing_k"),
                )
            )
    return sentences


def _describe_conditions(ablation: Comparison) -> str:
    keys = []
    for key in ablation.crossed:
        values = dict.fromkeys(format_value(row.values[key]) for row in ablation.rows)
        keys.append(fill("{name} ({detail})", name=key, detail=format_list(values, 30)))
    return fill_plural(
        "The experiment was repeated for each value of {keys}.",
        "The experiment was repeated for each combination of {keys}.",
        len(keys),
        keys=join_with_and(keys),
    )
