"""`snakemake archive`: the archive of the run that was just published."""

import sys

from knnlab.archive.write import write_archive
from knnlab.store.faults import NOTE
from knnlab.store.task import Task


def run(task: Task) -> None:
    print(f"{NOTE}{write_archive(task.settings['name'])}", file=sys.stderr)
