"""The full report on one data set: its base experiment, with any ablation."""

from pathlib import Path, PurePosixPath

import numpy as np

from knnlab.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.records.evaluation import ClassificationScores, SmoothScores
from knnlab.records.report import BaseReportSettings
from knnlab.report.ablation_tables import write_ablation
from knnlab.report.class_scores import tabulate_classes
from knnlab.report.comparison import load_ablation
from knnlab.report.comparison_text import tabulate_rivals
from knnlab.report.descriptions import describe_features, describe_final_model, explain_selection
from knnlab.report.explorer import SCRIPT_DIGEST, build_explorer
from knnlab.report.figures import draw_experiment_figures
from knnlab.report.findings import list_findings, select_new_findings
from knnlab.report.formatting import format_interval, format_number
from knnlab.report.headline import compose_answer
from knnlab.report.methods import compose_methods
from knnlab.report.mistakes import make_mistake_cards
from knnlab.report.notes import list_notes
from knnlab.report.page import render_page
from knnlab.report.paper_table import make_paper_table
from knnlab.report.periods import tabulate_periods
from knnlab.report.predictions import NEIGHBOUR_TITLES
from knnlab.report.provenance import build_dataset_provenance
from knnlab.report.records import BaseReportResult, VariantReportResult
from knnlab.report.results import Results
from knnlab.report.sections import hide_quoted_cells
from knnlab.report.sentences import fill, translate
from knnlab.report.summary import build_summary, summarize_for_overview
from knnlab.report.tables import write_tables
from knnlab.report.terminal import render_terminal_summary
from knnlab.report.text_table import INTERVAL_COLUMN, SCORE_COLUMN, ColumnHeader, TextTable
from knnlab.report.uncertainty import describe_coverage, describe_rejection, tabulate_coverage
from knnlab.report.used_features import list_used_features
from knnlab.store.files import to_json
from knnlab.store.records import read_result
from knnlab.store.task import Task

_MOST_TABLE_ROWS = 30


def write_base_report(
    results: Results, settings: BaseReportSettings, task: Task, out: Path
) -> BaseReportResult:
    """Write the tables, the figures, the page, the summaries, the config and the provenance."""
    findings = list_findings(results)
    variant_findings = _load_variant_findings(settings, task, findings)
    write_tables(results, out)
    ablation = None
    if "compare" in task.inputs:
        ablation = load_ablation(settings, task.inputs["compare"], variant_findings)
        write_ablation(ablation, out)
    formats = settings.study.config["report"]["figures"]
    shows_rows = settings.study.config["report"]["rows"]
    findings += draw_experiment_figures(results, ablation, out, formats, shows_rows, task.threads)

    notes = list_notes(results, ablation)
    answer = compose_answer(results, ablation)
    provenance = build_dataset_provenance(settings, task, answer)
    page = render_page(
        "report.html",
        out,
        provenance,
        other_files=["model.npz", "variants/"] if settings.variants else ["model.npz"],
        findings=findings,
        notes=notes,
        ablation=ablation,
        paper_table=make_paper_table(ablation) if ablation else None,
        study_name=_get_study_name(settings),
        methods=compose_methods(results, ablation),
        generator_seed=settings.study.config["generate"]["seed"],
        shows_rows=shows_rows,
        explorer=build_explorer(results) if shows_rows else None,
        script_digest=SCRIPT_DIGEST,
        **_prepare_sections(results),
    )
    if not shows_rows:
        page = hide_quoted_cells(page)
    text = render_terminal_summary(results, ablation, findings, notes, answer, settings.folder)
    summary = build_summary(results, task.key, notes, findings)
    if ablation:
        summary["variant_findings"] = {
            name: [finding.to_published() for finding in of_variant]
            for name, of_variant in variant_findings.items()
        }
    (out / "report.html").write_bytes(page.encode())
    (out / "summary.txt").write_bytes(text.encode())
    (out / "summary.json").write_bytes(to_json(summary))
    (out / "provenance.json").write_bytes(to_json(provenance))
    (out / "config.yaml").write_bytes(settings.study.config_yaml.encode())
    return BaseReportResult(summarize_for_overview(results), findings, variant_findings)


def _get_study_name(settings: BaseReportSettings) -> str | None:
    """Return the name of the study over several data sets that this is one of, if there is one."""
    _, study_name, *subfolders = PurePosixPath(settings.folder).parts
    return study_name if subfolders else None


def _load_variant_findings(
    settings: BaseReportSettings, task: Task, base_findings: list[Finding]
) -> dict[str, list[Finding]]:
    """Return the findings that the base does not have, by the name of each experiment with any."""
    findings_by_name = {}
    for entry, report in zip(settings.variants, task.list_inputs("variant"), strict=True):
        findings = read_result(report, VariantReportResult).findings
        new_findings = select_new_findings(findings, base_findings)
        if new_findings:
            findings_by_name[entry.name] = new_findings
    return findings_by_name


def _prepare_sections(results: Results) -> dict[str, object]:
    """Return the values that the page's templates need, for the sections that the target has."""
    sections = results.target.report_sections
    values: dict[str, object] = {
        "results": results,
        "final_model": describe_final_model(results),
        "rejection": describe_rejection(results),
        "coverage": describe_coverage(results),
        "coverage_table": tabulate_coverage(results),
        "periods_table": tabulate_periods(results),
        "rivals_table": tabulate_rivals(results.rivals) if results.rivals else None,
    }
    test = results.test
    if isinstance(test, ClassificationScores):
        values["class_table"] = tabulate_classes(
            test.per_class, ColumnHeader("Class", is_text=True), _MOST_TABLE_ROWS
        )
        values["binary_table"] = _tabulate_binary_scores(test)
    elif test:
        values["class_table"] = tabulate_classes(
            test.per_class, ColumnHeader("Label", is_text=True), _MOST_TABLE_ROWS
        )
        values["score_table"] = _tabulate_smooth_scores(test)
    if "curve" in sections and results.cv:
        values["why_selected"] = explain_selection(results)
    if "mistakes" in sections:
        values["mistakes"] = make_mistake_cards(results)
        values["neighbour_titles"] = list(map(translate, NEIGHBOUR_TITLES[results.task]))
    if "learnt" in sections and results.learnt_distance:
        values["used_features"] = list_used_features(results)
    if "data" in sections:
        values["features"] = describe_features(results)
        values["most_rows"] = _MOST_TABLE_ROWS
        values["class_sizes"] = _select_largest_classes(results)
    return values


def _tabulate_binary_scores(test: ClassificationScores) -> TextTable:
    rows = []
    for name, score in test.binary.items():
        if score.value is not None:
            interval = format_interval(name, score.interval) or fill("none")
            rows.append([SCORES[name].describe(), format_number(name, score.value), interval])
    return TextTable([SCORE_COLUMN, ColumnHeader("Value"), INTERVAL_COLUMN], rows)


def _tabulate_smooth_scores(test: SmoothScores) -> TextTable:
    rows = []
    for name, score in test.scores.items():
        if score.value is not None and score.baseline is not None:
            interval = format_interval(name, score.interval) or fill("none")
            value, baseline = (format_number(name, each) for each in (score.value, score.baseline))
            direction = fill("higher") if SCORES[name].greater_is_better else fill("lower")
            rows.append([SCORES[name].describe(), value, interval, baseline, direction])
    columns = [ColumnHeader("Score", is_text=True), ColumnHeader("Value"), INTERVAL_COLUMN]
    return TextTable(
        [*columns, ColumnHeader("Baseline"), ColumnHeader("Better if", is_text=True)], rows
    )


def _select_largest_classes(results: Results) -> dict[str, int]:
    """Return the sizes of the largest classes that the page has room for, in their usual order."""
    largest = np.argsort(-results.class_sizes, kind="stable")[:_MOST_TABLE_ROWS]
    return {results.classes[label]: int(results.class_sizes[label]) for label in sorted(largest)}
