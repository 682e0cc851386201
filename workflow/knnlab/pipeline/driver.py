"""What the Snakemake rules ask of the package: their files, their resources and their command."""

import atexit
import gc
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from knnlab.config.datasets import list_experiments
from knnlab.pipeline import lifetime, server, session
from knnlab.pipeline.resources import JobResources, estimate_resources
from knnlab.pipeline.settings import load_config
from knnlab.pipeline.snakemake_run import SnakemakeRun
from knnlab.pipeline.snakemake_state import SnakemakeState
from knnlab.pipeline.step_table import STEPS, STEPS_BEFORE_SIZES
from knnlab.store import published
from knnlab.store.layout import LOGS, RESULTS
from knnlab.store.published_files import build_optional_files_pattern, list_certain_files

Wildcards = Any
InputFunction = Callable[[Wildcards], list[str]]


class Driver:
    """The object `knn` in the Snakefile, made from its `workflow`, `config` and `checkpoints`.

    Attributes
    ----------
    config : Config
        The checked config.
    certain_files : list of str
        The published files that this config is sure to give.
    optional_file : str
        The path of any other published file, with the wildcard `file`.
    optional_file_pattern : str
        A regular expression for the values of that wildcard.
    """

    def __init__(self, workflow: Any, config: dict[str, Any], checkpoints: Any) -> None:
        gc.freeze()  # Collections need not look through the imported objects again.
        self._snakemake = SnakemakeState(workflow)
        with session.exit_on_user_error():
            self.config = load_config(
                workflow, config, self._snakemake.is_module, self._snakemake.is_main_process
            )
            configs = [self.config, *list_experiments(self.config)]
            self._used_steps = {
                name for name, step in STEPS.items() if any(map(step.is_used, configs))
            }
            self._run = SnakemakeRun(self.config, self._snakemake, checkpoints)
        self._results = RESULTS / self.config.name
        certain_names = list_certain_files(has_datasets=bool(self.config.datasets))
        self.certain_files = [(self._results / name).as_posix() for name in certain_names]
        self.optional_file = (self._results / "{file}").as_posix()
        self.optional_file_pattern = build_optional_files_pattern()
        # On a cluster, the Snakemake on the job's node replaces the number that it inherited.
        os.environ[lifetime.SNAKEMAKE_PID] = str(os.getpid())
        atexit.register(gc.freeze)  # Python would spend 0.4 s on Snakemake's garbage as it ends.

    def manifest(self, rule: str) -> str:
        """Return the rule's output, `results/store/manifests/<rule>-<key>.json`."""
        return self._run.get_output(rule)

    def log(self, name: str) -> str:
        """Return the path of a job's log."""
        return (LOGS / self.config.name / f"{name}.log").as_posix()

    def _list_earlier_manifests(self, rule: str) -> list[str]:
        """Return the manifests of the steps that the rule follows and that the config uses."""
        return [self.manifest(name) for name in STEPS[rule].follows if name in self._used_steps]

    def _ignore_times(self, manifests: list[str]) -> list[str]:
        """Flag manifests as `ancient` inputs, since their names already say what they depend on.

        The exception is where another rule may write the data after the names were chosen. Only the
        times then show that a manifest is outdated.
        """
        return manifests if self._run.data_files else [ancient(path) for path in manifests]

    def _keep_forced(self, manifests: list[str]) -> list[str]:
        """Return those of the manifests that exist, but are forced to be made again.

        Snakemake does not pass a forced job's effect on through an `ancient` input. So a rule lists
        such an input without the flag too, ahead of the flagged one, which Snakemake then drops.
        """
        forced_files = self._snakemake.find_forced_files()
        return [path for path in manifests if path in forced_files and Path(path).exists()]

    def _list_late_inputs(self, rule: str) -> list[str]:
        """Return the inputs that are unknown as the Snakefile is read: forced ones, and shards."""
        self._run.prepare()
        if rule not in (*STEPS_BEFORE_SIZES, "sizes"):
            self._run.await_final_plan(rule)
        tasks = [task for task in self._run.pending_tasks if STEPS[task.rule].joined_by == rule]
        shards = {self._run.get_output(task.rule, task.batch) for task in tasks}
        return self._keep_forced(self._list_earlier_manifests(rule)) + sorted(shards)

    def inputs(self, rule: str) -> list[str | InputFunction]:
        """Return the manifests of the steps that the rule follows in the table of steps.

        An input function goes with them. For a rule after `sizes`, it waits for that checkpoint.
        """
        manifests = self._ignore_times(self._list_earlier_manifests(rule))
        return [lambda wildcards: self._list_late_inputs(rule), *manifests]

    def inputs_unless_idle(self, rule: str) -> InputFunction:
        """Return an input function like `inputs`, which gives none if only other rules have work.

        Snakemake would otherwise start the rule's job after any step that it follows.
        """

        def list_inputs(wildcards: Wildcards) -> list[str]:
            late_inputs = self._list_late_inputs(rule)
            is_idle = bool(self._run.pending_tasks) and not self._run.has_work(rule)
            # Where the manifests' times count, the job must run to keep them in order.
            if is_idle and not self._run.data_files:
                return []
            return late_inputs + self._ignore_times(self._list_earlier_manifests(rule))

        return list_inputs

    def list_data_files(self, wildcards: Wildcards) -> list[str]:
        """Return the data files that other rules may make. The keys cover all the others."""
        self._run.prepare()
        return self._run.data_files

    def list_publication(self, wildcards: Wildcards) -> list[str]:
        """Return the manifest of `publish`, as the input of the rules for the published files."""
        self._run.prepare()
        manifests = [self.manifest("publish")]
        return self._keep_forced(manifests) or self._ignore_times(manifests)

    def _estimate_resources(self, rule: str, wildcards: Wildcards) -> JobResources:
        batch = wildcards.get("batch", "")
        tasks = [
            task for task in self._run.pending_tasks if task.rule == rule and task.batch == batch
        ]
        # Until the table is read, nobody knows how many variants its features make.
        expects_more_tasks = rule in STEPS_BEFORE_SIZES and bool(self.config.ablation)
        return estimate_resources(tasks, self._snakemake.cores, expects_more_tasks)

    def threads(self, rule: str) -> Callable[[Wildcards], int]:
        """Return a function that gives the threads of a job of the rule."""
        return lambda wildcards: self._estimate_resources(rule, wildcards).threads

    def memory_mb(self, rule: str) -> Callable[[Wildcards], int]:
        """Return a function that gives the megabytes of memory of a job of the rule."""
        return lambda wildcards: self._estimate_resources(rule, wildcards).memory_mb

    def command(self, rule: str) -> Callable[[Wildcards, Any], list[str]]:
        """Return a function that gives the start of the command of a job of the rule.

        The command names a folder that differs with every config. Snakemake does not rerun a job
        for a changed parameter if the parameter's function takes `output`, so this one does.
        """
        return lambda wildcards, output: [*server.JOB_PROGRAM, str(self._run.folder), rule]

    def list_figures(self) -> list[Path]:
        """Return the published figures for `snakemake --report`, or none if jobs are to run."""
        plan = self._run.plan
        if self._snakemake.runs_jobs or plan is None or not plan.is_published():
            return []
        names = published.read_file_digests(self._results)
        return [self._results / name for name in names if name.endswith(".png")]
