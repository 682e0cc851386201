"""The step that reports on a variant, on a data set's base experiment, or on several data sets."""

from pathlib import Path

from knnlab.records.report import BaseReportSettings, ExperimentReportSettings, OverviewSettings
from knnlab.report import tables
from knnlab.report.findings import all_findings, of_variants
from knnlab.report.results import Results
from knnlab.report.summary import summary
from knnlab.store.files import to_json
from knnlab.store.task import Task


def report_variant(settings: ExperimentReportSettings, task: Task, out: Path) -> None:
    """Write an experiment's summary and tables."""
    results = Results(settings, task)
    tables.write_all(results, out)
    (out / "summary.json").write_bytes(to_json(summary(results, all_findings(results))))


def report_base(settings: BaseReportSettings, task: Task, out: Path) -> None:
    """Write the summary and tables, and also the figures, the page and the provenance."""
    from knnlab.report import figures, page, provenance, terminal

    results = Results(settings.experiment, task)
    findings = all_findings(results)
    tables.write_all(results, out)
    theirs = {name: list(map(vars, own)) for name, own in of_variants(results, findings).items()}
    comparison = results.comparison and results.comparison.with_findings([(task.settings, theirs)])
    findings = findings + figures.draw_all(results, out)
    record = provenance.record(results)
    (out / "provenance.json").write_bytes(to_json(record))
    (out / "config.yaml").write_bytes(settings.study.config_yaml.encode())
    (out / "summary.txt").write_bytes(terminal.text(results, findings, comparison).encode())
    (out / "report.html").write_bytes(
        page.of_experiment(results, findings, comparison, record, out).encode()
    )
    content = summary(results, findings) | ({"variant_findings": theirs} if comparison else {})
    (out / "summary.json").write_bytes(to_json(content))


def report_overview(settings: OverviewSettings, task: Task, out: Path) -> None:
    """Write the report over several data sets."""
    from knnlab.report import overview

    overview.write_all(task, out)
