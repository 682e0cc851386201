"""The readable copy in `results/<name>/`, and its line in the history."""

import sys

from knnlab.store import history, lock, published
from knnlab.store.faults import NOTE
from knnlab.store.task import Task


def run(task: Task) -> None:
    """The first of the inputs is the whole study's report."""
    artifacts = task.all_of("files")
    report, study = artifacts[0], artifacts[0].settings["study"]
    files = {
        folder + name: (artifact, name)
        for folder, artifact in zip(task.settings["to"], artifacts, strict=True)
        for name in artifact.files
    }
    # Two uses of the workflow as a module may publish at once, or an archive may be being written.
    with lock.wait_for("publish"):
        notes = published.publish(task.settings["name"], task.settings["source"], files)
        history.record(report.json("summary.json"), study["config"], study["data"])
        published.marker(task.settings["name"], task.key).touch()
    for note in notes:
        print(NOTE + note, file=sys.stderr)
