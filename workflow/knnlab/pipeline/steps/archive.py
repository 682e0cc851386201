"""The step behind `snakemake archive`, which packs the run that was just published."""

import sys

from knnlab.archive.write import write_archive
from knnlab.store.faults import NOTE
from knnlab.store.task import Task


def run(task: Task) -> None:
    """Write the archive of the published folder in the setting `name`, and say where it is."""
    written_archive = write_archive(task.settings["name"])
    print(f"{NOTE}{written_archive}", file=sys.stderr)
