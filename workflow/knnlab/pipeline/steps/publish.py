"""The step that copies the results to `results/<name>/`, and records the run in the history."""

import sys

from knnlab.records.publishing import PublishSettings
from knnlab.store import history, lock, published
from knnlab.store.job_messages import NOTE
from knnlab.store.publication import ArtifactFile, publish_files
from knnlab.store.task import Task


def run(settings: PublishSettings, task: Task) -> None:
    """Publish the files of the task's inputs, the first of which is the whole study's report."""
    artifacts = task.list_inputs("files")
    files = {
        subfolder + file_name: ArtifactFile(artifact, file_name)
        for subfolder, artifact in zip(settings.subfolders, artifacts, strict=True)
        for file_name in artifact.files
    }
    report = artifacts[0]
    study = report.settings["study"]
    # Two uses of the workflow as a module may publish at once, or an archive may be being written.
    with lock.wait_for("publish"):
        notes = publish_files(settings.name, settings.data_fingerprints, files)
        history.record_run(report.json("summary.json"), study["config"], study["data"])
        published.get_marker_path(settings.name, task.key).touch()
    for note in notes:
        print(NOTE + note, file=sys.stderr)
