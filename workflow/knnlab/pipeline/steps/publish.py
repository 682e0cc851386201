"""The readable copy in `results/<name>/`, and its line in the history."""

import sys

from knnlab.store import history, lock, published
from knnlab.store.faults import NOTE
from knnlab.store.task import Task


def run(task: Task) -> None:
    report, fit = task.inputs["report"], task.inputs["fit"]
    study = report.settings["study"]
    files = {name: (artifact, name) for artifact in (report, fit) for name in artifact.files}
    for variant, artifact in zip(study["variants"], task.all_of("variant"), strict=True):
        files |= {
            f"variants/{variant['folder']}/{name}": (artifact, name) for name in artifact.files
        }
    # A publish job can outlive a run that was killed, and so needs a lock of its own.
    with lock.held("publish"):
        notes = published.publish(task.settings["name"], task.settings["source"], files)
        history.record(report.json("summary.json"), study["config"], study["data"])
        published.marker(task.settings["name"], task.key).touch()
    for note in notes:
        print(NOTE + note, file=sys.stderr)
