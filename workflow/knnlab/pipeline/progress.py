"""Progress by step. It is read off the store, so it works for jobs on other machines too."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

from knnlab.errors import KnnlabError
from knnlab.pipeline.schedule import Plan
from knnlab.store.faults import NOTE
from knnlab.store.task import Task

DOINGS = {
    "ingest": "read the data",
    "split": "set test rows aside",
    "folds": "deal the training rows into folds",
    "normalize": "learn each part's scaling",
    "transform": "learn each part's distance",
    "edit": "edit the training rows",
    "shard": "search, a share at a time",
    "neighbours": "find the neighbours",
    "sweep": "score every candidate",
    "select": "choose a candidate",
    "test_neighbours": "find the test rows' neighbours",
    "predict": "classify the test rows",
    "evaluate": "score the predictions",
    "fit": "fit the model to keep",
    "apply": "read and classify the new rows",
    "rival": "fit the rivals",
    "compare": "compare the variants",
    "report": "write tables, figures and the page",
    "publish": "copy the results to their folder",
}


def stage(task: Task) -> str:
    """Its key in `DOINGS`."""
    is_test_search = task.step == "neighbours" and task.rule.startswith("test_")
    return "test_neighbours" if is_test_search else task.step


class _Board:
    """Bars in a terminal. Elsewhere, a line as each step ends."""

    def __init__(self, bars: Progress) -> None:
        self._bars, self._start = bars, time.time()
        self._seen: set[str] = set()
        self._ids: dict[str, TaskID] = {}
        self._open: dict[str, Task] = {}
        self._done: dict[str, int] = dict.fromkeys(DOINGS, 0)

    def _is_made_now(self, task: Task) -> bool:
        with suppress(FileNotFoundError):
            return task.artifact.manifest_path.stat().st_mtime > self._start
        return False

    def update(self, plan: Plan, is_new: bool) -> None:
        if is_new:
            # Jobs may have finished some between two looks.
            tasks = [*plan.to_run(), *filter(self._is_made_now, plan.tasks.values())]
            known = {t.step + t.key: t for t in tasks if not plan.waiting or t.key in plan.waiting}
            self._open |= {name: task for name, task in known.items() if name not in self._seen}
            self._seen |= known.keys()
        ended, unwanted = set(), plan.unwanted()
        unwanted |= {own.key for key in unwanted for own in plan.tasks[key].shards.values()}
        self._open = {name: task for name, task in self._open.items() if task.key not in unwanted}
        for name, task in list(self._open.items()):
            joined = task.step == "shard" and not any(
                t.shards and not t.artifact.exists() for t in self._open.values()
            )
            if plan.marker.exists() or joined or task.artifact.exists():
                self._done[stage(task)] += 1
                ended.add(stage(self._open.pop(name)))
        for step, doing in DOINGS.items():
            done, left = self._done[step], sum(stage(task) == step for task in self._open.values())
            if done + left and step not in self._ids:
                self._ids[step] = self._bars.add_task(step, doing=doing)
            if done + left:
                self._bars.update(self._ids[step], completed=done, total=done + left)
            if step in ended and self._bars.disable and (not left or step == "shard"):
                print(f"{step:<15} {f'{done}/{done + left}':>7}  {doing}", flush=True)


def follow(
    process: "subprocess.Popen[bytes]", log: Path, plan: Plan, replan: Callable[[], Plan]
) -> None:
    """Until Snakemake ends. The jobs' notes in its log are passed on."""
    # Jupyter sets FORCE_COLOR, but cannot move the cursor as the bars need.
    console = Console(
        markup=False,
        highlight=False,
        emoji=False,
        force_jupyter=False,
        force_terminal=sys.stdout.isatty(),
    )
    columns = (
        TextColumn("{task.description:<15}"),
        BarColumn(24),
        MofNCompleteColumn(),
        TextColumn("{task.fields[doing]}"),
    )
    with (
        Progress(*columns, console=console, disable=not console.is_terminal) as bars,
        log.open("rb") as output,
    ):
        board, is_new, running = _Board(bars), True, True
        while running:
            running = process.poll() is None
            board.update(plan, is_new)
            for line in output.read().decode(errors="replace").splitlines():
                if line.startswith(NOTE):
                    console.print(line.removeprefix(NOTE), soft_wrap=True)
            is_new = False
            if plan.waiting and all(plan.tasks[key].artifact.exists() for key in plan.waiting):
                with suppress(KnnlabError):  # Snakemake meets the same fault, and reports it.
                    plan, is_new = replan(), True
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
