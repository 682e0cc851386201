"""The step that reports on a variant, on a data set's base experiment, or on several data sets."""

from pathlib import Path

from knnlab.pipeline.steps.labelled_data import load_all_data, load_target
from knnlab.pipeline.steps.loading import load_preprocessing
from knnlab.records.report import BaseReportSettings, ExperimentReportSettings, OverviewSettings
from knnlab.report.findings import list_findings
from knnlab.report.language import use_language
from knnlab.report.notes import list_notes
from knnlab.report.records import BaseReportResult, VariantReportResult
from knnlab.report.results import Results
from knnlab.report.summary import build_summary
from knnlab.report.tables import write_tables
from knnlab.store.files import to_json
from knnlab.store.task import Task


def report_variant(
    settings: ExperimentReportSettings, task: Task, out: Path
) -> VariantReportResult:
    """Write an experiment's summary and tables."""
    results = _load_results(settings, task)
    write_tables(results, out)
    with use_language(settings.language):
        findings = list_findings(results)
        summary = build_summary(results, task.key, list_notes(results), findings)
    (out / "summary.json").write_bytes(to_json(summary))
    return VariantReportResult(findings)


def report_base(settings: BaseReportSettings, task: Task, out: Path) -> BaseReportResult:
    """Write the summary and tables, and also the figures, the page and the provenance."""
    from knnlab.report.base_report import write_base_report  # It imports Matplotlib, which is slow.

    with use_language(settings.experiment.language):
        return write_base_report(_load_results(settings.experiment, task), settings, task, out)


def report_overview(settings: OverviewSettings, task: Task, out: Path) -> None:
    """Write the report over several data sets."""
    from knnlab.report.overview import write_overview  # It imports SciPy's statistics too.

    with use_language(settings.study.config["report"]["language"]):
        write_overview(settings, task, out)


def _load_results(settings: ExperimentReportSettings, task: Task) -> Results:
    target = load_target(task.inputs["ingest"])
    return Results(settings, task.inputs, target, load_all_data, load_preprocessing)
