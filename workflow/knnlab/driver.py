"""What the rules ask of the package: the plan, in the terms that Snakemake needs."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from knnlab.config.load import gather, validate
from knnlab.errors import FAULTS, KnnlabError, explain
from knnlab.plan.sources import PACKAGE
from knnlab.plan.study import Plan, make_plan
from knnlab.store import digests, faults, lock, published
from knnlab.store.artifact import DAMAGE, Artifact
from knnlab.store.files import key_of
from knnlab.store.layout import SCRATCH, log_of
from knnlab.store.task import Task
from knnlab.text import escape_unencodable


def manifest(step: str) -> str:
    return Artifact(step, "{key}").manifest_path.as_posix()


def log(step: str) -> str:
    return log_of(step, "{key}").as_posix()


def _print_last(text: str, stream: Any) -> None:
    """After Snakemake's own closing lines, in whatever the terminal can show."""
    escape_unencodable(stream)
    if faults.QUIET not in os.environ:
        atexit.register(print, f"\n{text}", file=stream)


@contextmanager
def _stopping_on_faults() -> Iterator[None]:
    """Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except FAULTS as error:
        if not (faults.QUIET in os.environ and faults.leave("plan", explain(error))):
            atexit.register(print, f"\nError: {explain(error)}", file=sys.stderr)
        raise SystemExit(1) from None


class Driver:
    """`workflow` is Snakemake's, and `ancient` its flag for inputs whose age does not matter."""

    sizes_file = (SCRATCH / "sizes" / "{key}").as_posix()

    def __init__(self, workflow: Any, ancient: Callable[[str], str]) -> None:
        self._workflow, self._ancient = workflow, ancient
        self._until_exit = ExitStack()
        atexit.register(self._until_exit.close)
        self._digests = digests.inherited()
        self._barriers: dict[str, list[Artifact]] = {}
        with _stopping_on_faults():
            # The files are read again, because Snakemake's loader takes 1:2:21 for a number.
            settings = workflow.config_settings
            self._config = validate(gather(settings.configfiles, settings.config or {}))
            self.plan = self._planned()
        self.marker = published.marker(self.plan.name, "{key}").as_posix()
        self.program = [sys.executable, "-P", str(PACKAGE / "job.py")]

    @property
    def _runs_jobs(self) -> bool:
        """False for a dry run, and for --report, --dag, --unlock and the like."""
        workflow = self._workflow
        return workflow.execution_settings is not None and not workflow.output_settings.dryrun

    def _planned(self) -> Plan:
        return make_plan(self._config, self._workflow.resource_settings.cores or 1, self._digests)

    def _manifests(self, artifacts: list[Artifact]) -> list[str]:
        return [self._ancient(artifact.manifest_path.as_posix()) for artifact in artifacts]

    def _task(self, wildcards: Any) -> Task:
        with _stopping_on_faults():
            if wildcards.key not in self.plan.tasks:
                raise KnnlabError(
                    "The config, the data or knnlab itself changed while this run was under way. "
                    "Run again."
                )
        return self.plan.tasks[wildcards.key]

    def inputs(self, wildcards: Any) -> list[str]:
        return self._manifests(self._task(wildcards).needs)

    def threads(self, wildcards: Any) -> int:
        return self._task(wildcards).threads

    def memory_mb(self, wildcards: Any) -> int:
        return self._task(wildcards).memory_mb

    def _file_of(self, task: Task) -> str:
        with _stopping_on_faults():
            return (task.write() if self._runs_jobs else task.file).as_posix()

    def task_file(self, wildcards: Any) -> str:
        return self._file_of(self._task(wildcards))

    def publish_inputs(self, wildcards: Any) -> list[str]:
        return self._manifests(self.plan.publish.needs)

    def publish_task_file(self, wildcards: Any) -> str:
        return self._file_of(self.plan.publish)

    def archive_task_file(self, wildcards: Any) -> str:
        return self._file_of(Task("archive", "latest", {"name": self.plan.name}, {}))

    def sizes_inputs(self, wildcards: Any) -> list[str]:
        return self._manifests(self._barriers[wildcards.key])

    def target(self, sizes: Any) -> str:
        """The marker of the published run. Until the sizes are known, the checkpoint `sizes`."""
        with _stopping_on_faults():
            if self.plan.waiting and all(artifact.exists() for artifact in self.plan.waiting):
                self.plan = self._planned()
            if self.plan.waiting and self._runs_jobs:
                key = key_of([artifact.key for artifact in self.plan.waiting])
                if self._barriers.setdefault(key, self.plan.waiting) is self.plan.waiting:
                    Path(self.sizes_file.format(key=key)).unlink(missing_ok=True)
                sizes.get(key=key)  # Raises until that job is done; Snakemake then asks again.
                raise KnnlabError("The store changed while this run was under way. Run again.")
            if self.plan.marker.exists() and not self.plan.is_published():
                self.plan.marker.unlink(missing_ok=True)
        return self.plan.marker.as_posix()

    def figures(self) -> list[Path]:
        """The published figures, for `snakemake --report`."""
        if self._runs_jobs or not self.plan.is_published():
            return []
        folder = self.plan.marker.parent
        return [folder / name for name in published.own_files(folder) if name.endswith(".png")]

    def start(self) -> None:
        with _stopping_on_faults():
            self._until_exit.enter_context(lock.held())
            faults.clear()
            self._until_exit.enter_context(digests.handed_down(self._digests))
        if self._workflow.local_exec:
            # The limit on jobs a second protects clusters. Here it only makes Snakemake wait a
            # second before it exits, and no profile setting turns it off.
            self._workflow.scheduler.job_rate_limiter = None

    def succeed(self) -> None:
        with _stopping_on_faults():
            if self.plan.marker.exists():
                _print_last(self.plan.summary_text(), sys.stdout)

    def fail(self) -> None:
        if message := faults.first():
            if DAMAGE in message:  # One more run should be enough.
                for task in self.plan.tasks.values():
                    if task.artifact.exists() and not task.artifact.is_whole():
                        task.artifact.discard()
            _print_last(f"Error: {message}", sys.stderr)
