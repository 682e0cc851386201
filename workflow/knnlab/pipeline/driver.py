"""What the rules ask of the package: the plan, in the terms that Snakemake needs."""

import atexit
import gc
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from knnlab.config.datasets import all_files, experiments
from knnlab.config.resolve import resolve
from knnlab.errors import USER_ERRORS, KnnlabError, explain_error
from knnlab.pipeline import lifetime, marks, server
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.schedule import PLAN, REQUEST, Plan
from knnlab.pipeline.settings import load_config
from knnlab.pipeline.sources import PACKAGE
from knnlab.pipeline.work import LEAST_TO_SHARE
from knnlab.store import digests, faults, lock, published
from knnlab.store.artifact import DAMAGE
from knnlab.store.files import key_of, write_atomically
from knnlab.store.layout import LOGS, RESULTS, SCRATCH
from knnlab.store.task import Task
from knnlab.text.phrases import escape_unencodable

_ALWAYS_PUBLISHED = ("report.html", "summary.json", "summary.txt", "config.yaml", "provenance.json")
_OF_ONE_DATA_SET = ("splits.csv", "scatter.png", "model.npz")
_TABLES = (
    "cv|cv_folds|predictions|new_predictions|removed|ablation|ranks|importance|cutoffs|mistakes"
    "|suspects"
)
_FIGURES = (
    "accuracy_curve|confusion|precision_recall|ablation|curves|ranks|spaces|importance|roc"
    "|calibration|lift|errors|regions"
)
_SOMETIMES_PUBLISHED = (
    rf"({_TABLES})\.csv|({_FIGURES})\.(png|svg|pdf)|scatter\.(svg|pdf)|ablation\.tex"
    rf"|variants/[^/]+/(({_TABLES}|splits)\.csv|summary\.json)"
)
_BEFORE_SIZES = ("ingest", "new_rows", "split", "folds")
Wildcards = Any


@contextmanager
def _stopping_on_faults() -> Iterator[None]:
    """Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except USER_ERRORS as error:
        if not (faults.QUIET in os.environ and faults.leave("plan", explain_error(error))):
            atexit.register(print, f"\nError: {explain_error(error)}", file=sys.stderr)
        raise SystemExit(1) from None


@cache
def _lock_until_exit() -> None:
    """Once in a process, which may use the workflow as several modules."""
    held = ExitStack()
    held.enter_context(lock.held())
    atexit.register(held.close)
    faults.clear()


class Driver:
    """`workflow`, `config` and `checkpoints` are the Snakefile's."""

    # The names that only some runs publish.
    sometimes_published = (
        f"(datasets/[^/]+/)?({_SOMETIMES_PUBLISHED})"
        f"|datasets/[^/]+/({'|'.join(map(re.escape, _ALWAYS_PUBLISHED + _OF_ONE_DATA_SET))})"
    )

    def __init__(self, workflow: Any, config: dict[str, Any], checkpoints: Any) -> None:
        self._workflow, self._checkpoints = workflow, checkpoints
        self._is_module, self._is_started = not workflow.modifier.is_main_snakefile(), False
        self._plan: Plan | None = None
        self._is_settled = False
        self._to_run: list[Task] = []
        with _stopping_on_faults():
            self._config = load_config(workflow, config, self._is_module)
            self._all = experiments(self._config)
            self._models = [resolve(own).model for own in self._all]
            self._folder = SCRATCH / "runs" / key_of(self._config.model_dump())
            self.results = RESULTS / self._config.name
            names = _ALWAYS_PUBLISHED + (() if self._config.datasets else _OF_ONE_DATA_SET)
            self.published = [(self.results / name).as_posix() for name in names]
            self._files = all_files(self._all)
            self._prepare()
        # On a cluster, the Snakemake on the job's node replaces the number that it inherited.
        os.environ[lifetime.SNAKEMAKE_PID] = str(os.getpid())
        atexit.register(gc.freeze)  # Python would spend 0.4 s on Snakemake's garbage as it ends.
        self.program = [sys.executable, "-P", str(PACKAGE / "pipeline/job.py"), str(self._folder)]

    def _prepare(self) -> None:
        if not self._workflow.is_main_process:  # A cluster job reads the Snakefile again.
            with suppress(FileNotFoundError):
                self._adopt(Plan.read(self._folder))
            return
        rules = set(marks.RULES)
        if not self._is_module or all(Path(file).exists() for file in self._files):
            plan = self._adopt(make_plan(self._config, self._cores, digests.inherited()))
            rules = set(filter(self._has_work, marks.RULES))
            rules |= {"sizes"} if plan.waiting and self._to_run else set()
        if not lock.is_held():  # Another run's marks are left alone.
            marks.agree(self._folder, rules, map(Path, self.published))

    def _adopt(self, plan: Plan) -> Plan:
        self._plan, self._to_run = plan, plan.to_run()
        return plan

    @property
    def _cores(self) -> int:
        return int(self._workflow.resource_settings.cores or 1)

    @property
    def _runs_jobs(self) -> bool:
        """False for a dry run, and for --report, --dag, --unlock and the like."""
        workflow = self._workflow
        return workflow.execution_settings is not None and not workflow.output_settings.dryrun

    @property
    def _data_may_be_new(self) -> bool:
        """Whether another rule may write a data file during this run."""
        return self._is_module and bool(self._files)

    def _start(self) -> None:
        if self._is_started or not (self._runs_jobs and self._workflow.is_main_process):
            return
        _lock_until_exit()
        self._is_started = True
        if self._workflow.local_exec and not self._is_module:
            # The limit on jobs a second protects clusters. Here it only makes Snakemake wait a
            # second before it exits, and a profile can neither unset it nor shorten its span.
            self._workflow.scheduling_settings.max_jobs_per_timespan = None
        request = {
            "config": self._config.model_dump(exclude=set() if self._config.is_named else {"name"}),
            "cores": self._cores,
            "data_may_be_new": self._data_may_be_new,
            "digests": self._plan.digests if self._plan and not self._data_may_be_new else {},
        }
        write_atomically(self._folder / REQUEST, json.dumps(request).encode())
        if self._plan:
            self._plan.write(self._folder)
        is_local = self._workflow.local_exec and not self._is_module
        if is_local and sys.platform == "linux" and self._to_run[1:]:
            serving = ExitStack()
            serving.enter_context(
                server.running(self.program[:-1], str(self._folder), self._imports())
            )
            atexit.register(serving.close)
        atexit.register(self._end, had_work=bool(self._to_run))

    def _imports(self) -> list[list[str]]:
        """What the jobs will need, in the order that they will."""
        steps = {f"knnlab.pipeline.steps.{task.step}": None for task in self._to_run}
        is_long = cost.wants_numba(sum(task.seconds for task in self._to_run), len(self._to_run))
        return [
            ["knnlab.pipeline.rule", "numpy"],
            [*steps, "scipy.special"],
            *[["knnlab.search.scan"]] * is_long,
            ["knnlab.report.figures", "knnlab.report.page", "matplotlib.backends.backend_agg"],
        ]

    def _end(self, had_work: bool) -> None:
        """After Snakemake's own closing lines, in whatever the terminal can show."""
        plan, text, stream = self._plan, None, sys.stdout
        if message := faults.first():
            text, stream = f"Error: {message}", sys.stderr
            for task in plan.tasks.values() if plan and DAMAGE in message else ():
                if task.artifact.exists() and not task.artifact.is_whole():
                    task.artifact.discard()  # So that one more run is enough.
        elif plan and had_work and not self._is_module and plan.is_published():
            text = plan.summary_text()
        if text and faults.QUIET not in os.environ:
            escape_unencodable(stream)
            print(f"\n{text}", file=stream)
        for name in (PLAN, REQUEST):
            (self._folder / name).unlink(missing_ok=True)

    def _uses(self, rule: str) -> bool:
        """Whether the config has any use for the rule."""
        tested = any(own.data.test_path or own.split.method != "none" for own in self._all)
        uses = {
            **dict.fromkeys(("new_rows", "apply"), self._config.predict.path),
            **dict.fromkeys(
                ("folds", "neighbours", "sweep"), any(c.cv.folds != "none" for c in self._all)
            ),
            **dict.fromkeys(("test_neighbours", "predict", "evaluate"), tested),
            "edit": any(model["editing"] != ["none"] for model in self._models),
            "transform": any(model["transform"] != ["none"] for model in self._models),
            "rival": self._config.rivals and tested,
            "compare": self._config.ablation or self._config.datasets or self._config.rivals,
        }
        return bool(uses.get(rule, True))

    def mark(self, rule: str) -> str:
        """The rule's output."""
        return marks.mark(self._folder, rule).as_posix()

    def done(self, rule: str) -> list[str]:
        """The input that waits for the rule, if the config has a use for it."""
        return [self.mark(rule)] if self._uses(rule) else []

    def log(self, rule: str) -> str:
        return (LOGS / self._config.name / f"{rule}.log").as_posix()

    def data_files(self, wildcards: Wildcards) -> list[str]:
        """Keys tell when these change, so they are inputs only where a rule may be making them."""
        with _stopping_on_faults():
            self._start()
        return self._files if self._is_module else []

    def _has_work(self, rule: str) -> bool:
        return any(marks.SHARD_RULES.get(task.rule, task.rule) == rule for task in self._to_run)

    def _settle(self, rule: str) -> None:
        """Wait for the checkpoint `sizes`, if the rule's work depends on it, and plan again."""
        if self._is_settled or not self._workflow.is_main_process:
            return
        if self._plan and not self._data_may_be_new:
            waits = {self._plan.tasks[key].rule for key in self._plan.waiting} & {
                t.rule for t in self._to_run
            }
            if not waits or (waits == {"new_rows"} and not self._has_work(rule)):
                return
        self._checkpoints.sizes.get()  # Raises until that job is done; Snakemake then asks again.
        if not self._is_started:
            return
        with _stopping_on_faults():
            plan = Plan.read(self._folder)
            if plan.waiting and plan.to_run():
                plan = make_plan(self._config, self._cores, plan.digests)
                if plan.waiting:
                    raise KnnlabError("The store changed while this run was under way. Run again.")
                plan.write(self._folder)
            self._adopt(plan)
            self._is_settled = True
            for own in filter(self._has_work, marks.RULES):  # The first guess may have missed it.
                marks.mark(self._folder, own).unlink(missing_ok=True)

    def planned(self, rule: str) -> Callable[[Wildcards], list[str]]:
        """An input function: nothing, once the plan is final; for a search, its shards."""

        def inputs(wildcards: Wildcards) -> list[str]:
            self._settle(rule)
            shards = {
                (t.rule, t.batch) for t in self._to_run if marks.SHARD_RULES.get(t.rule) == rule
            }
            return [self.mark(f"{own}/{batch}") for own, batch in sorted(shards)]

        return inputs

    def if_work(self, rule: str, earlier: str) -> Callable[[Wildcards], list[str]]:
        """An input function: `done(earlier)`, unless that would only start an idle job."""

        def inputs(wildcards: Wildcards) -> list[str]:
            self._settle(rule)
            # A module lacks our profile, so a changing set of inputs would itself start the job.
            return self.done(earlier) if self._is_module or self._has_work(rule) else []

        return inputs

    def _needs(self, rule: str, wildcards: Wildcards) -> tuple[int, int]:
        """The threads and megabytes of the rule's job."""
        job = rule, wildcards.get("batch", "")
        tasks = [task for task in self._to_run if (task.rule, task.batch) == job]
        # Until the table is read, nobody knows how many variants its features make.
        count = len(tasks) + LEAST_TO_SHARE * (
            rule in _BEFORE_SIZES and bool(self._config.ablation)
        )
        workers = min(count, self._cores, cost.MOST_THREADS) if count >= LEAST_TO_SHARE else 1
        threads = max([workers, *(task.threads for task in tasks)])
        sizes = [task.memory_mb * (workers if task.threads == 1 else 1) for task in tasks]
        return threads, max(sizes, default=1000)

    def threads(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._needs(rule, wildcards)[0]

    def memory_mb(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self._needs(rule, wildcards)[1]

    def figures(self) -> list[Path]:
        """The published figures, for `snakemake --report`."""
        if self._runs_jobs or not (self._plan and self._plan.is_published()):
            return []
        names = published.own_files(self.results)
        return [self.results / name for name in names if name.endswith(".png")]
