"""The ranks over several data sets in words: their table, and the answer that they give."""

from knnlab.constants import BASE, LEVEL
from knnlab.evaluation.ranks import fewest_datasets
from knnlab.report.comparison import SIGNIFICANT_VERDICTS, Verdict, name_variant
from knnlab.report.formatting import SMALLEST_SHOWN_P, format_p_value, format_value
from knnlab.report.ranking import RankedVariant, Ranking
from knnlab.report.sentences import (
    fill,
    fill_plural,
    join_clauses,
    join_sentences,
    join_with_and,
    mark,
    translate,
)
from knnlab.report.text_table import (
    P_VALUE_COLUMN,
    VARIANT_COLUMN,
    VERDICT_COLUMN,
    ColumnHeader,
    TextTable,
)
from knnlab.text.phrases import format_count, format_list, shorten

_MOST_NAMED_CONDITIONS = 2
_MOST_SETS_OF_LEADERS = 4
_MOST_DIFFERENCES = 6
# By the verdict, and by whether there are conditions.
_DIFFERENCE_CLAUSES = {
    (Verdict.BETTER, False): mark("{variant} is better"),
    (Verdict.WORSE, False): mark("{variant} is worse"),
    (Verdict.BETTER, True): mark("{variant} is better under {conditions}"),
    (Verdict.WORSE, True): mark("{variant} is worse under {conditions}"),
}


def tabulate_ranking(ranking: Ranking) -> TextTable:
    """Return each variant's mean rank, and its test against the base."""
    columns = [ColumnHeader(key, is_text=True) for key in ranking.conditions[0].values]
    columns += [
        VARIANT_COLUMN,
        ColumnHeader("Mean rank"),
        ColumnHeader("Wins"),
        ColumnHeader("Ties"),
        ColumnHeader("Losses"),
        ColumnHeader("Mean gain"),
    ]
    columns += [P_VALUE_COLUMN, VERDICT_COLUMN]
    rows: list[list[str]] = []
    significant_rows = set()
    for condition in ranking.conditions:
        for ranked in condition.variants:
            cells = [format_value(value) for value in condition.values.values()]
            cells += [name_variant(ranked.variant), f"{ranked.mean_rank:.2f}"]
            verdict = ranking.judge(ranked)
            if verdict and ranked.p_holm is not None:
                cells += map(str, (ranked.wins, ranked.ties, ranked.losses))
                cells += [_format_gain(ranking, ranked), format_p_value(ranked.p_holm)]
                cells.append(translate(verdict.value))
            if verdict in SIGNIFICANT_VERDICTS:
                significant_rows.add(len(rows))
            rows.append(cells + [""] * (len(columns) - len(cells)))
    return TextTable(columns, rows, significant_rows)


def _format_gain(ranking: Ranking, ranked: RankedVariant) -> str:
    if ranked.mean_gain is None:
        return ""
    return format(ranked.mean_gain, "+.1%" if ranking.has_relative_gains else "+.4f")


def describe_friedman_tests(ranking: Ranking) -> list[str]:
    """Return a line for each condition that has Friedman's test."""
    lines = []
    for condition in ranking.conditions:
        test = condition.friedman
        if test is None:
            continue
        line = fill(
            "χ² = {statistic:.2f} with {degrees} degrees of freedom, {p_value}",
            statistic=test.statistic,
            degrees=len(condition.variants) - 1,
            p_value=f"p < {SMALLEST_SHOWN_P}" if test.p < SMALLEST_SHOWN_P else f"p = {test.p:.4f}",
        )
        lines.append(f"{condition.name}: {line}" if condition.name else line)
    return lines


def summarize_ranking(ranking: Ranking) -> str:
    """Return which variants rank best, and which differ from the base. Some must be tested."""
    sentences = [_describe_leaders(ranking), *_describe_gains(ranking)]
    return join_sentences([*sentences, _describe_differences(ranking)])


def _describe_gains(ranking: Ranking) -> list[str]:
    """Return the wins and mean gain of the variant that gains most, and of any that loses most."""
    named = [
        (f"{ranked.variant}, {condition.name}" if condition.name else ranked.variant, ranked)
        for condition in ranking.conditions
        for ranked in condition.variants
        if ranked.p is not None
    ]
    named.sort(key=lambda pair: (pair[1].mean_gain or 0, pair[1].wins - pair[1].losses))
    shown = [named[-1]]
    if len(named) > 1 and (named[0][1].mean_gain or 0) < 0:
        shown.append(named[0])
    return [_describe_gain(ranking, name, ranked) for name, ranked in shown]


def _describe_gain(ranking: Ranking, name: str, ranked: RankedVariant) -> str:
    fields = {
        "variant": shorten(name, 80),
        "wins": ranked.wins,
        "losses": ranked.losses,
        "n": ranking.n_datasets,
    }
    if ranked.mean_gain is None:
        return fill(
            "“{variant}” beats the base on {wins} of the {n} and loses on {losses}.", **fields
        )
    return fill(
        "“{variant}” beats the base on {wins} of the {n} and loses on {losses}, with a mean gain "
        "of {gain}.",
        gain=_format_gain(ranking, ranked),
        **fields,
    )


def _name_conditions(ranking: Ranking, names: list[str]) -> str:
    if len(names) == len(ranking.conditions) > 1:
        return fill("every condition")
    if len(names) <= _MOST_NAMED_CONDITIONS:
        return join_with_and(names)
    return format_count(len(names), "condition")


def _describe_leaders(ranking: Ranking) -> str:
    conditions_by_leaders: dict[tuple[str, ...], list[str]] = {}
    for condition in ranking.conditions:
        conditions_by_leaders.setdefault(tuple(condition.leaders), []).append(condition.name)
    datasets = format_count(ranking.n_datasets, "data set")
    if len(conditions_by_leaders) > _MOST_SETS_OF_LEADERS:
        return fill(
            "Over {datasets}, which variant ranks best changes with the condition.",
            datasets=datasets,
        )

    clauses: list[str] = []
    for leaders, condition_names in conditions_by_leaders.items():
        if len(ranking.conditions) == 1:
            singular = mark("{variants} has the best mean rank")
            plural = mark("{variants} share the best mean rank")
        elif not clauses:
            singular = mark("{variants} has the best mean rank under {conditions}")
            plural = mark("{variants} share the best mean rank under {conditions}")
        else:
            singular = mark("{variants} has it under {conditions}")
            plural = mark("{variants} share it under {conditions}")
        names = [fill("the base") if name == BASE else name for name in leaders]
        clause = fill_plural(
            singular,
            plural,
            len(leaders),
            variants=format_list(names, 3, 100),
            conditions=_name_conditions(ranking, condition_names),
        )
        clauses.append(clause)
    return fill("Over {datasets}, {clauses}.", datasets=datasets, clauses=join_clauses(clauses))


def _describe_differences(ranking: Ranking) -> str:
    conditions_by_result: dict[tuple[str, Verdict], list[str]] = {}
    for condition in ranking.conditions:
        for ranked in condition.variants:
            verdict = ranking.judge(ranked)
            if verdict and verdict in SIGNIFICANT_VERDICTS:
                conditions_by_result.setdefault((ranked.variant, verdict), []).append(
                    condition.name
                )
    if not conditions_by_result:
        return _describe_no_difference(ranking)

    has_conditions = bool(ranking.conditions[0].values)
    clauses = [
        fill(
            _DIFFERENCE_CLAUSES[verdict, has_conditions],
            variant=variant,
            conditions=_name_conditions(ranking, condition_names),
        )
        for (variant, verdict), condition_names in conditions_by_result.items()
    ]
    n_more = len(clauses) - _MOST_DIFFERENCES
    if n_more > 0:
        template = "Against the base, by Wilcoxon's test, {clauses}; and {n_more:,} more differ."
    else:
        template = "Against the base, by Wilcoxon's test, {clauses}."
    return fill(template, clauses=join_clauses(clauses[:_MOST_DIFFERENCES]), n_more=n_more)


def _describe_no_difference(ranking: Ranking) -> str:
    n_needed = ranking.n_datasets_needed
    n_needed_for_one_test = fewest_datasets(1)
    if ranking.n_datasets >= n_needed:
        template = "By Wilcoxon's test, no variant differs significantly from the base."
    elif n_needed > n_needed_for_one_test:
        template = (
            "Wilcoxon's test cannot reach {level} with fewer than {n_for_one} data sets, or "
            "fewer than {n_needed} after Holm's correction for {n_tests:,} tests, so even a gain "
            "on every data set is not significant here."
        )
    else:
        template = (
            "Wilcoxon's test cannot reach {level} with fewer than {n_for_one} data sets, so even "
            "a gain on every data set is not significant here."
        )
    return fill(
        template,
        level=LEVEL,
        n_for_one=n_needed_for_one_test,
        n_needed=n_needed,
        n_tests=len(ranking.tested),
    )
