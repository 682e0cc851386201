"""The report of a study over several data sets. Each of them has a report of its own."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from knnlab import __version__
from knnlab.constants import LEVEL
from knnlab.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.records.report import BaseReportSettings, OverviewSettings
from knnlab.report.ablation_tables import write_ablation, write_ranks
from knnlab.report.comparison import Comparison, concatenate_comparisons, load_ablation
from knnlab.report.comparison_text import describe_compared_score, list_pairing_notes
from knnlab.report.figures import draw_overview_figures
from knnlab.report.finding_titles import NameFinding, get_code, get_title
from knnlab.report.formatting import format_interval, format_table_score
from knnlab.report.methods.comparisons import describe_ablation, name_rivals
from knnlab.report.page import render_page
from knnlab.report.paper_table import make_paper_table
from knnlab.report.provenance import build_overview_provenance
from knnlab.report.ranking import Ranking, rank_variants
from knnlab.report.ranking_text import describe_friedman_tests, summarize_ranking, tabulate_ranking
from knnlab.report.records import BaseReportResult, DatasetSummary
from knnlab.report.sentences import fill, join_items, join_sentences
from knnlab.report.terminal_layout import (
    LINES_ABOVE_TABLE_ROWS,
    SCREEN_LINES,
    lay_out_ending,
    lay_out_table,
    wrap_item,
)
from knnlab.report.text_table import (
    DATASET_COLUMN,
    INTERVAL_COLUMN,
    SCORE_COLUMN,
    ColumnHeader,
    TextTable,
)
from knnlab.store.files import FORMAT, Json, to_json
from knnlab.store.records import read_result, read_settings
from knnlab.store.task import Task
from knnlab.text.phrases import format_count, format_list, shorten


@dataclass(frozen=True)
class _Dataset:
    name: str
    folder: str
    summary: DatasetSummary
    findings: list[Finding]
    is_generated: bool


@dataclass(frozen=True)
class _Study:
    name: str
    datasets: list[_Dataset]
    comparison: Comparison
    ranking: Ranking


def write_overview(settings: OverviewSettings, task: Task, out: Path) -> None:
    """Write the tables, the figures, the page, the summaries, the config and the provenance."""
    study = _load_study(settings, task)
    comparison = study.comparison
    ranking = study.ranking
    write_ablation(comparison, out, ranking)
    write_ranks(ranking.list_rows(), out)
    formats = settings.study.config["report"]["figures"]
    findings = draw_overview_figures(comparison, ranking, out, formats)

    notes = _list_notes(study)
    verdict = summarize_ranking(ranking) if ranking.tested else _summarize_scores(study)
    answer = join_sentences([verdict, *_warn_of_serial_rows(study)])
    provenance = build_overview_provenance(settings, task, answer)
    page = render_page(
        "overview.html",
        out,
        provenance,
        other_files=[],
        findings=findings,
        notes=notes,
        score=describe_compared_score(comparison),
        ablation=comparison if len(comparison.rows) > len(study.datasets) else None,
        ranks_table=tabulate_ranking(ranking) if ranking.tested else None,
        paper_table=make_paper_table(comparison, ranking),
        score_names=comparison.score_names,
        friedman_tests=describe_friedman_tests(ranking),
        datasets_table=_tabulate_datasets(study, get_title),
        links={dataset.name: quote(f"{dataset.folder}/report.html") for dataset in study.datasets},
        methods=_compose_methods(study),
    )
    (out / "report.html").write_bytes(page.encode())
    (out / "summary.txt").write_bytes(_render_terminal_summary(study, notes, answer).encode())
    (out / "summary.json").write_bytes(to_json(_build_summary(study, task.key, notes, findings)))
    (out / "provenance.json").write_bytes(to_json(provenance))
    (out / "config.yaml").write_bytes(settings.study.config_yaml.encode())


def _load_study(settings: OverviewSettings, task: Task) -> _Study:
    datasets = []
    comparisons = []
    artifacts = zip(task.list_inputs("dataset"), task.list_inputs("compare"), strict=True)
    for entry, (report, compare) in zip(settings.datasets, artifacts, strict=True):
        result = read_result(report, BaseReportResult)
        folder = f"datasets/{entry.folder}"
        report_settings = read_settings(report, BaseReportSettings)
        is_generated = report_settings.study.config["data"]["path"] is None
        datasets.append(_Dataset(entry.name, folder, result.summary, result.findings, is_generated))
        comparisons.append(load_ablation(report_settings, compare, result.variant_findings))
    comparison = concatenate_comparisons(comparisons)
    return _Study(settings.name, datasets, comparison, rank_variants(comparison))


def _summarize_scores(study: _Study) -> str:
    """Return the answer of a study in which no variant was tested."""
    datasets = format_count(len(study.datasets), "data set")
    named_scores = [SCORES[name] for name in study.comparison.score_names]
    if any(score.has_units or score.task != named_scores[0].task for score in named_scores):
        template = "A model was fitted to each of {datasets}, whose scores have no common unit."
        return fill(template, datasets=datasets)
    scores = {}
    for dataset in study.datasets:
        if dataset.summary.score is None:
            return fill("A model was fitted to each of {datasets}.", datasets=datasets)
        scores[dataset.name] = dataset.summary.score
    if study.comparison.measured_on == {"test"}:
        template = (
            "Over {datasets}, k-nearest neighbours reaches a mean test {score} of {mean:.4f}, from "
            "{low:.4f} on {lowest} to {high:.4f} on {highest}."
        )
    else:
        template = (
            "Over {datasets}, k-nearest neighbours reaches a mean test or CV {score} of "
            "{mean:.4f}, from {low:.4f} on {lowest} to {high:.4f} on {highest}."
        )
    lowest = min(scores, key=scores.__getitem__)
    highest = max(scores, key=scores.__getitem__)
    return fill(
        template,
        datasets=datasets,
        score=describe_compared_score(study.comparison),
        mean=fmean(scores.values()),
        low=scores[lowest],
        lowest=shorten(lowest),
        high=scores[highest],
        highest=shorten(highest),
    )


def _warn_of_serial_rows(study: _Study) -> list[str]:
    """Return a sentence on the data sets whose scores shuffling may overstate, if there are any."""
    names = [
        dataset.name
        for dataset in study.datasets
        if any(finding.code == "serial_rows" for finding in dataset.findings)
    ]
    if not names:
        return []
    template = "In {names}, consecutive rows are alike, so shuffling them may overstate the score."
    return [fill(template, names=format_list(names))]


def _list_notes(study: _Study) -> list[str]:
    notes = []
    generated = [dataset.name for dataset in study.datasets if dataset.is_generated]
    if len(generated) == len(study.datasets):
        notes.append(fill("All the data was generated."))
    elif generated:
        notes.append(fill("The data of {names} was generated.", names=format_list(generated)))
    notes += list_pairing_notes(study.comparison)
    conditions = study.ranking.conditions
    ranked_names = {ranked.variant for condition in conditions for ranked in condition.variants}
    unranked = [name for name in study.comparison.variants if name not in ranked_names]
    if unranked and len(study.datasets) > 1:
        template = "Variants without a comparable score on every data set are not ranked: {names}."
        notes.append(fill(template, names=format_list(unranked)))
    return notes


def _tabulate_datasets(study: _Study, name_finding: NameFinding = get_code) -> TextTable:
    has_classes = any(dataset.summary.classes for dataset in study.datasets)
    columns = [DATASET_COLUMN, ColumnHeader("Rows"), ColumnHeader("Features")]
    if has_classes:
        columns.append(ColumnHeader("Classes"))
    columns += [
        ColumnHeader("k"),
        SCORE_COLUMN,
        INTERVAL_COLUMN,
        ColumnHeader("Findings", is_text=True),
    ]
    rows = []
    for dataset in study.datasets:
        summary = dataset.summary
        cells = [dataset.name, f"{summary.rows:,}", f"{summary.features:,}"]
        if has_classes:
            cells.append(f"{summary.classes:,}" if summary.classes else "")
        cells += [
            str(summary.selected["k"]),
            format_table_score(summary.score_name, summary.score, summary.measured_on),
            format_interval(summary.score_name, summary.interval),
            join_items(map(name_finding, dataset.findings)),
        ]
        rows.append(cells)
    return TextTable(columns, rows)


def _compose_methods(study: _Study) -> str:
    task = fill(
        "We ran exact k-nearest neighbours on {datasets} ({names}), using knnlab {version}.",
        datasets=format_count(len(study.datasets), "data set"),
        names=format_list([dataset.name for dataset in study.datasets], 30),
        version=__version__,
    )
    sentences = [task, *describe_ablation(study.comparison), *_describe_rivals(study)]
    if study.ranking.tested:
        sentences += _describe_ranked_scores(study)
        if any(SCORES[name].has_units for name in study.comparison.score_names):
            sentences.append(fill("Errors in the labels' units were compared by their ratios."))
        if any(condition.friedman for condition in study.ranking.conditions):
            template = (
                "Each was compared with the base by Wilcoxon's signed-rank test, with Holm's "
                "correction at a level of {level}, and all of them by Friedman's test "
                "(Demšar, 2006)."
            )
        else:
            template = (
                "Each was compared with the base by Wilcoxon's signed-rank test, with Holm's "
                "correction at a level of {level} (Demšar, 2006)."
            )
        sentences.append(fill(template, level=LEVEL))
        sentences.append(summarize_ranking(study.ranking))
    return join_sentences(sentences)


def _describe_rivals(study: _Study) -> list[str]:
    rivals = dict.fromkeys(row.variant for row in study.comparison.rows if row.rival)
    return [name_rivals(list(rivals))] if rivals else []


def _describe_ranked_scores(study: _Study) -> list[str]:
    """Return the score by which the variants were ranked, or which data sets had which."""
    if len(study.comparison.score_names) == 1:
        score = describe_compared_score(study.comparison)
        return [fill("Over the data sets, the variants were ranked by {score}.", score=score)]
    names_by_score: dict[str, list[str]] = {}
    for dataset in study.datasets:
        names_by_score.setdefault(dataset.summary.score_name, []).append(dataset.name)
    return [
        fill(
            "On {names}, the variants were ranked by {score}.",
            names=format_list(names, 30),
            score=SCORES[score_name].describe(),
        )
        for score_name, names in names_by_score.items()
    ]


def _build_summary(study: _Study, run_key: str, notes: list[str], findings: list[Finding]) -> Json:
    dataset_findings = [
        {"dataset": dataset.name, **finding.to_published()}
        for dataset in study.datasets
        for finding in dataset.findings
    ]
    return {
        "format": FORMAT,
        "name": study.name,
        "run": run_key,
        "datasets": {
            dataset.name: {"folder": dataset.folder, **vars(dataset.summary)}
            for dataset in study.datasets
        },
        "ranks": study.ranking.list_rows(),
        "friedman": [
            condition.values | vars(condition.friedman)
            for condition in study.ranking.conditions
            if condition.friedman
        ],
        "notes": notes,
        "findings": dataset_findings + [finding.to_published() for finding in findings],
    }


def _render_terminal_summary(study: _Study, notes: list[str], answer: str) -> str:
    ending = lay_out_ending(f"results/{study.name}/", answer)
    note_lines = [line for note in notes for line in wrap_item(fill("Note"), note)]
    n_free = SCREEN_LINES - len(ending) - len(note_lines)
    ranks = []
    if study.ranking.tested:
        # The ranks get half of the lines, and any more that the data sets do not need.
        n_lines = max(n_free // 2, n_free - len(study.datasets) - LINES_ABOVE_TABLE_ROWS)
        title = fill("Ranks over the data sets")
        ranks = lay_out_table(title, tabulate_ranking(study.ranking), n_lines)
    title = fill("Each data set ({score})", score=describe_compared_score(study.comparison))
    _, *datasets = lay_out_table(title, _tabulate_datasets(study), n_free - len(ranks))
    return "\n".join([*datasets, *ranks, *note_lines, *ending, ""])
