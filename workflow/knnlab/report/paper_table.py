"""An ablation in the form that papers use: a row for each data set, a column for each method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from knnlab.constants import BASE, LEVEL
from knnlab.methods.rivals import RIVALS
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.report.comparison_text import describe_compared_score
from knnlab.report.formatting import format_number, format_value
from knnlab.report.sentences import fill, join_sentences, translate
from knnlab.text.translation import ENGLISH, get_catalogue

if TYPE_CHECKING:  # It imports SciPy's statistics, which are slow.
    from knnlab.report.ranking import ConditionRanks, Ranking

_CV_MARK = "†"
_ARROWS = {Verdict.BETTER: "↑", Verdict.WORSE: "↓"}
_DIGITS = 12  # Scores that differ beyond these are equal in exact arithmetic.


@dataclass(frozen=True)
class PaperCell:
    """A score or a mean rank as `text`, which `is_best` in its row or not, and any `mark`."""

    text: str = ""
    is_best: bool = False
    mark: str = ""


@dataclass(frozen=True)
class PaperRow:
    """The `names` of a data set and a condition, and each method's cell."""

    names: list[str]
    cells: list[PaperCell]


@dataclass(frozen=True)
class PaperTable:
    """The titles of the `name_columns` and the `methods`, and `groups` of rows between rules."""

    caption: str
    name_columns: list[str]
    methods: list[str]
    groups: list[list[PaperRow]]


def make_paper_table(comparison: Comparison, ranking: "Ranking | None" = None) -> PaperTable:
    """Return the scores. With a ranking, each condition's are followed by its mean ranks."""
    variants = comparison.variants
    rows_by_condition: dict[int, dict[str, list[ExperimentRow]]] = {}
    for row in comparison.rows:
        rows_by_condition.setdefault(row.condition, {}).setdefault(row.dataset, []).append(row)
    conditions = ranking.conditions if ranking and ranking.tested else []
    ranks_by_name = {condition.name: condition for condition in conditions}

    groups = []
    for rows_by_dataset in rows_by_condition.values():
        base = next(iter(rows_by_dataset.values()))[0]
        values = [format_value(base.values[key]) for key in comparison.crossed]
        groups.append(
            [
                PaperRow([dataset, *values], _format_scores(comparison, variants, rows))
                for dataset, rows in rows_by_dataset.items()
            ]
        )
        ranks = ranks_by_name.get(comparison.name_condition(base))
        if ranks:
            groups.append([PaperRow([fill("Mean rank"), *values], _format_ranks(variants, ranks))])
    if len(comparison.datasets) == 1:
        groups = [[row for group in groups for row in group]]

    row_of_variant = {row.variant: row for row in comparison.rows}
    methods = [_name_method(row_of_variant[name]) for name in variants]
    return PaperTable(
        caption=_compose_caption(comparison, has_ranks=bool(conditions)),
        name_columns=[fill("Data set"), *map(_name_key, comparison.crossed)],
        methods=methods if len(methods) > 1 else ["kNN"],
        groups=groups,
    )


def _name_key(key: str) -> str:
    """Return a config key as a title, such as "Label noise" for "split.label_noise"."""
    titles = {
        "model.k": "k",
        "model.p": "p",
        "split.label_noise": fill("Label noise"),
        "split.train_size": fill("Training size"),
        "cv.folds": fill("CV folds"),
        "cv.repeats": fill("CV repeats"),
        "cv.seed": fill("CV seed"),
    }
    if get_catalogue().language != ENGLISH:  # The words of a key would be English.
        return titles.get(key, key)
    words = key.removeprefix("model.").replace(".", " ").replace("_", " ")
    return titles.get(key, words.capitalize())


def _name_method(row: ExperimentRow) -> str:
    """Return a column's title. A name that the user wrote stays as it is."""
    if row.variant == BASE:
        return fill("kNN (base)")
    if row.rival:
        return translate(RIVALS[row.variant].name).capitalize()
    name = row.variant
    if row.is_named_by_changes:
        for key in row.changed:
            name = name.replace(f"{key}=", f"{_name_key(key)} = ")
        is_english = get_catalogue().language == ENGLISH
        if is_english and all(key.startswith(("model.", "select.")) for key in row.changed):
            name = name.replace("_", " ")
    return name


def _format_scores(
    comparison: Comparison, variants: list[str], rows: list[ExperimentRow]
) -> list[PaperCell]:
    """Return each variant's cell. Only those measured as the base was can be the best."""
    sign = SCORES[rows[0].score_name].sign
    merits = {
        row.variant: round(sign * row.score, _DIGITS)
        for row in rows
        if row.score is not None and row.measured_on == rows[0].measured_on
    }
    best_merit = max(merits.values(), default=None)
    cells = {}
    for row in rows:
        if row.score is None:
            continue
        text = format_number(row.score_name, row.score)
        if row.score_sd is not None:
            text = f"{text} ± {format_number(row.score_name, row.score_sd)}"
        verdict = comparison.judge(row)
        mark = _CV_MARK if row.measured_on == "cv" else ""
        if verdict in _ARROWS:
            mark = _ARROWS[verdict]
        is_best = len(merits) > 1 and merits.get(row.variant) == best_merit
        cells[row.variant] = PaperCell(text, is_best, mark)
    return [cells.get(name, PaperCell()) for name in variants]


def _format_ranks(variants: list[str], ranks: "ConditionRanks") -> list[PaperCell]:
    leaders = ranks.leaders
    cells = {
        ranked.variant: PaperCell(f"{ranked.mean_rank:.2f}", ranked.variant in leaders)
        for ranked in ranks.variants
    }
    return [cells.get(name, PaperCell()) for name in variants]


def _compose_caption(comparison: Comparison, has_ranks: bool) -> str:
    score = describe_compared_score(comparison)
    if any(row.score_sd is not None for row in comparison.rows):
        sentences = [
            fill("Test {score}, ± its standard deviation over the train/test splits.", score=score)
        ]
    elif comparison.measured_on == {"cv"}:
        sentences = [fill("Cross-validated {score}.", score=score)]
    else:
        sentences = [fill("Test {score}, on one train/test split.", score=score)]
    if len(comparison.variants) > 1:
        sentences.append(fill("The best method is in bold."))
    if has_ranks:
        sentences.append(fill("The best method on a data set has rank 1."))
    if comparison.has_tests:
        sentences.append(
            fill(
                "↑ and ↓ mark a method that is significantly better or worse than the base (paired "
                "test at a level of {level}, after Holm's correction).",
                level=LEVEL,
            )
        )
    if "cv" in comparison.measured_on:
        sentences.append(fill("† marks a cross-validated score, where there was no test set."))
    return join_sentences(sentences)
