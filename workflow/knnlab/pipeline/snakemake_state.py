"""What knnlab reads and changes in Snakemake's `workflow` object, which has no stable interface."""

from collections.abc import Iterable
from typing import Any

from snakemake.io import IOFile


class SnakemakeState:
    """A view of the `workflow` of a Snakefile, made while Snakemake is reading that file.

    Snakemake learns what it is to do only after it has read the Snakefile. So `runs_jobs`,
    `is_local` and the methods work only from the first call of an input function on.
    """

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_module: bool = not workflow.modifier.is_main_snakefile()
        # On a cluster, each job starts a Snakemake of its own, which reads the Snakefile again.
        self.is_main_process: bool = workflow.is_main_process
        self.cores = int(workflow.resource_settings.cores or 1)

    @property
    def runs_jobs(self) -> bool:
        """Whether jobs will start. They will not under -n, --touch, --report, --dag or the like."""
        workflow = self._workflow
        if workflow.execution_settings is None:
            return False
        return not (workflow.output_settings.dryrun or workflow.touch)

    @property
    def is_local(self) -> bool:
        """Whether the jobs run on this machine."""
        return bool(self._workflow.local_exec)

    def lift_job_rate_limit(self) -> None:
        """Remove the limit on jobs a second, which a profile can neither unset nor shorten.

        It protects clusters. On one machine it only makes Snakemake wait a second before it exits.
        """
        self._workflow.scheduling_settings.max_jobs_per_timespan = None

    def find_forced_files(self) -> set[str]:
        """Return the outputs that --force, --forcerun or --forceall asks to be made again."""
        dag = self._workflow.dag
        rule_outputs = [path for rule in dag.forcerules for path in rule.output]
        return {str(path) for path in [*rule_outputs, *dag.forcefiles]}

    def force_files(self, paths: Iterable[str]) -> None:
        """Have Snakemake make these outputs again, if its targets depend on them."""
        self._workflow.dag.forcefiles.update(paths)

    def forget_jobs(self, outputs: Iterable[str]) -> None:
        """Drop what Snakemake has recorded of the jobs that made these outputs."""
        for path in outputs:
            self._workflow.persistence.cleanup_metadata(IOFile(path))
