"""The step behind `snakemake archive`, which packs the run that was just published."""

import sys

from knnlab.archive.write import write_archive
from knnlab.records.publishing import ArchiveSettings
from knnlab.store.job_messages import NOTE
from knnlab.store.task import Task


def run(settings: ArchiveSettings, task: Task) -> None:
    """Write the archive of a published folder, and say where it is."""
    written_archive = write_archive(settings.name)
    print(f"{NOTE}{written_archive}", file=sys.stderr)
