"""The summary and the tables; for the base also the figures, the page and the provenance.

Over several data sets, one more task reports on them all.
"""

from functools import partial
from pathlib import Path

from knnlab.pipeline.steps.features import load_features
from knnlab.report import tables
from knnlab.report.findings import all_findings
from knnlab.report.results import Results
from knnlab.report.summary import summary
from knnlab.store.files import to_json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    if task.all_of("dataset"):
        from knnlab.report import overview

        overview.write_all(task, out)
        return
    results = Results(task, partial(load_features, task.inputs["ingest"]))
    findings = all_findings(results)
    tables.write_all(results, out)
    if "study" in task.settings:
        # Only here, since a variant's report is much quicker without matplotlib.
        from knnlab.report import figures, page, provenance, terminal

        findings += figures.draw_all(results, out)
        record = provenance.record(results)
        (out / "provenance.json").write_bytes(to_json(record))
        (out / "config.yaml").write_bytes(task.settings["study"]["config_yaml"].encode())
        (out / "summary.txt").write_bytes(terminal.text(results, findings).encode())
        (out / "report.html").write_bytes(
            page.of_experiment(results, findings, record, out).encode()
        )
    (out / "summary.json").write_bytes(to_json(summary(results, findings)))
