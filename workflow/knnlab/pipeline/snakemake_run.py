"""One use of the workflow in a Snakemake process: its plan, its outputs, its start and its end."""

import atexit
from contextlib import suppress
from pathlib import Path
from typing import Any

from knnlab.config.datasets import list_data_files, list_experiments
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline import session
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.schedule import PLAN, REQUEST, Plan, RunRequest
from knnlab.pipeline.snakemake_state import SnakemakeState
from knnlab.pipeline.step_table import STEPS, STEPS_BEFORE_SIZES, get_main_step
from knnlab.store import digests, published
from knnlab.store.layout import RESULTS, RULE_MANIFESTS
from knnlab.store.rule_manifests import give_final_name, name_rule_manifest
from knnlab.store.task import Task


class SnakemakeRun:
    """The run of one config, from the reading of the Snakefile until Snakemake exits.

    Attributes
    ----------
    folder : Path
        The scratch folder in which the jobs find the plan.
    data_files : list of str
        The data files that other rules may make. Only a module has any.
    plan : Plan or None
        The latest plan, or None while such a data file is missing.
    pending_tasks : list of Task
        The tasks of that plan which were still to do when it was made.
    outputs : dict
        The path of each rule's manifest, by the rule's name. Shards are not among them.
    """

    def __init__(self, config: Config, snakemake: SnakemakeState, checkpoints: Any) -> None:
        self._config = config
        self._snakemake = snakemake
        self._checkpoints = checkpoints
        self._is_prepared = False
        self._is_started = False
        self._is_plan_final = False
        self.folder = session.get_run_folder(config)
        self.data_files = list_data_files(list_experiments(config)) if snakemake.is_module else []
        self.plan: Plan | None = None
        self.pending_tasks: list[Task] = []
        # Snakemake allows no two rules the same output, so each use as a module has its own folder.
        self._manifests = RULE_MANIFESTS / config.name if snakemake.is_module else RULE_MANIFESTS
        self.outputs = self._name_outputs()
        if not snakemake.is_main_process:
            with suppress(FileNotFoundError):
                self.outputs = RunRequest.read(self.folder).outputs
                self._set_plan(Plan.read(self.folder))
        elif all(Path(file).exists() for file in self.data_files):
            self._set_plan(make_plan(config, snakemake.cores, digests.read_shared_digests()))
            self.outputs = self._name_outputs()

    def _set_plan(self, plan: Plan) -> None:
        self.plan = plan
        self.pending_tasks = plan.list_pending_tasks()

    def _name_outputs(self) -> dict[str, str]:
        """Return the path of each rule's manifest, as well as the plan can tell it yet."""
        artifacts = self.plan.group_artifacts() if self.plan else {}
        return {
            rule: (self._manifests / name_rule_manifest(rule, artifacts.get(rule, []))).as_posix()
            for rule, step in STEPS.items()
            if not step.joined_by
        }

    def get_output(self, rule: str, batch: str = "{batch}") -> str:
        """Return the path of a rule's manifest. A rule for shards has one for each batch."""
        if STEPS[rule].joined_by:
            return (self._manifests / f"{rule}-{batch}.json").as_posix()
        return self.outputs[rule]

    def has_work(self, rule: str) -> bool:
        """Return whether the rule, or one of its shards, has a task that is still to do."""
        return any(get_main_step(task.rule) == rule for task in self.pending_tasks)

    def prepare(self) -> None:
        """Tell Snakemake which outputs are outdated, and start the run if it is to have jobs.

        Every input function calls this, since Snakemake has no other hook that a module can use.
        """
        if self._is_prepared or not self._snakemake.is_main_process:
            return
        self._is_prepared = True
        with session.exit_on_user_error():
            if self._snakemake.runs_jobs:
                session.lock_store_until_exit()
            self._recompute_forced_rules()
            self._force_outdated_outputs()
            if self._snakemake.runs_jobs:
                self._start()

    def _find_forced_rules(self) -> set[str]:
        """Return the rules whose manifests are forced, by knnlab's names and not a module's."""
        forced_files = self._snakemake.find_forced_files()
        return {rule for rule, path in self.outputs.items() if path in forced_files}

    def _recompute_forced_rules(self) -> None:
        """Discard the artifacts of the rules that the user forces, and all that depend on them.

        The run then goes on like any other: with shards, and able to resume after a kill.
        """
        forced_rules = self._find_forced_rules()
        if self.plan is None or not forced_rules:
            return
        tasks = self.plan.find_downstream_tasks(forced_rules)
        self._snakemake.force_files(self.outputs[get_main_step(task.rule)] for task in tasks)
        if tasks and self._snakemake.runs_jobs:
            self.plan.marker.unlink(missing_ok=True)  # The published files stay as they are.
            for task in tasks:
                task.artifact.discard()
            self._set_plan(make_plan(self._config, self._snakemake.cores, self.plan.digests))

    def _force_outdated_outputs(self) -> None:
        """Force the outputs that exist although their jobs have work, which no name can show.

        An artifact that a manifest lists may be gone, or the published files be another run's.
        """
        outputs = {self.get_output(task.rule, task.batch) for task in self.pending_tasks}
        outputs |= {self.outputs[get_main_step(task.rule)] for task in self.pending_tasks}
        if self.has_work("ingest"):  # Reading a table may add tasks to any of these.
            outputs |= {self.outputs[rule] for rule in STEPS_BEFORE_SIZES}
        if self.plan and self.plan.waiting and self.pending_tasks:
            outputs.add(self.outputs["sizes"])
        self._snakemake.force_files(path for path in outputs if Path(path).exists())
        if self.has_work("publish") and (RESULTS / self._config.name).exists():
            self._snakemake.force_files([self.outputs["publish"]])

    def _start(self) -> None:
        """Leave the request and the plan for the jobs, and arrange for the run's end."""
        self._is_started = True
        RunRequest(
            config=self._config.model_dump(exclude=set() if self._config.is_named else {"name"}),
            data_may_be_new=bool(self.data_files),
            cores=self._snakemake.cores,
            digests=self.plan.digests if self.plan and not self.data_files else {},
            outputs=self.outputs,
        ).write(self.folder)
        if self.plan:
            self.plan.write(self.folder)
        if self._snakemake.is_local and not self._snakemake.is_module:
            self._snakemake.lift_job_rate_limit()
            session.serve_jobs_until_exit(self.folder, self.pending_tasks)
        # At exit, the last words come after Snakemake's own closing lines.
        atexit.register(self._finish, had_work=bool(self.pending_tasks))

    def _finish(self, had_work: bool) -> None:
        """Give the manifests their final names, report the outcome, and remove the plan."""
        renamed_rules = {rule for rule, path in self.outputs.items() if give_final_name(Path(path))}
        self._forget_outdated_inputs(renamed_rules)
        session.report_outcome(self.plan, shows_summary=had_work and not self._snakemake.is_module)
        for name in (PLAN, REQUEST):
            (self.folder / name).unlink(missing_ok=True)

    def _forget_outdated_inputs(self, renamed_rules: set[str]) -> None:
        """Drop Snakemake's records of the jobs whose inputs the next run will list otherwise.

        Without knnlab's profile, as in a module, Snakemake would rerun those jobs for that alone.
        They are the jobs that read a renamed manifest or a forced one, which they list twice, and
        the searches, whose shards are gone.
        """
        changed_rules = renamed_rules | self._find_forced_rules()
        searches = {step.joined_by for step in STEPS.values()}
        paths = [
            path
            for rule, path in self.outputs.items()
            if rule in searches or changed_rules.intersection(STEPS[rule].follows)
        ]
        if "publish" in renamed_rules:
            results = RESULTS / self._config.name
            paths += [(results / name).as_posix() for name in published.read_file_digests(results)]
        self._snakemake.forget_jobs(paths)

    def _must_wait_for_sizes(self, rule: str) -> bool:
        """Return whether the rule's tasks are uncertain, or may not start, before `sizes`."""
        if self.plan is None or self.data_files:
            return True
        awaited_rules = {self.plan.tasks[key].rule for key in self.plan.waiting}
        awaited_rules &= {task.rule for task in self.pending_tasks}
        if awaited_rules == {"new_rows"}:
            # The new rows change no other task. They come first only in case they have an error.
            return self.has_work(rule)
        return bool(awaited_rules)

    def await_final_plan(self, rule: str) -> None:
        """Make the rule wait for the checkpoint `sizes` if it must, and then plan again."""
        if self._is_plan_final or not self._snakemake.is_main_process:
            return
        if not self._must_wait_for_sizes(rule):
            return
        # This raises an exception until the job is done, and Snakemake then asks again.
        self._checkpoints.sizes.get()
        if not self._is_started:
            return
        with session.exit_on_user_error():
            plan = Plan.read(self.folder)
            if plan.waiting and plan.list_pending_tasks():
                plan = make_plan(self._config, self._snakemake.cores, plan.digests)
                if plan.waiting:
                    raise KnnlabError("The store changed while this run was under way. Run again.")
                plan.write(self.folder)
            self._set_plan(plan)
            self._is_plan_final = True
            self._force_outdated_outputs()
