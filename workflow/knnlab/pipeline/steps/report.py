"""The summary and the tables; for the base also the figures, the page and the provenance.

Over several data sets, one more task reports on them all.
"""

from functools import partial
from pathlib import Path

from knnlab.diagnostics.finding import Finding
from knnlab.pipeline.steps.features import load_features
from knnlab.report import tables
from knnlab.report.findings import all_findings, of_variants
from knnlab.report.results import Results
from knnlab.report.summary import summary
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task


def _for_people(results: Results, findings: list[Finding], out: Path) -> Json:
    """Returns the summary. The imports are here, since a variant is quicker without them."""
    from knnlab.report import figures, page, provenance, terminal

    theirs = {name: list(map(vars, own)) for name, own in of_variants(results, findings).items()}
    comparison = results.comparison and results.comparison.with_findings(
        [(results.settings, theirs)]
    )
    findings = findings + figures.draw_all(results, out)
    record = provenance.record(results)
    (out / "provenance.json").write_bytes(to_json(record))
    (out / "config.yaml").write_bytes(results.study["config_yaml"].encode())
    (out / "summary.txt").write_bytes(terminal.text(results, findings, comparison).encode())
    (out / "report.html").write_bytes(
        page.of_experiment(results, findings, comparison, record, out).encode()
    )
    return summary(results, findings) | ({"variant_findings": theirs} if comparison else {})


def run(task: Task, out: Path) -> None:
    if task.all_of("dataset"):
        from knnlab.report import overview

        overview.write_all(task, out)
        return
    results = Results(task, partial(load_features, task.inputs["ingest"]))
    findings = all_findings(results)
    tables.write_all(results, out)
    own = (
        _for_people(results, findings, out)
        if "study" in task.settings
        else summary(results, findings)
    )
    (out / "summary.json").write_bytes(to_json(own))
