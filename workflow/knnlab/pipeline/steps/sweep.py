"""The scores of one space's candidates on the inner parts."""

from pathlib import Path

from knnlab.pipeline.steps.found import searches
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.candidates import grid
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.parts import Folds
from knnlab.tuning.sweep import Sweep, over_draws


def run(task: Task, out: Path) -> None:
    settings, parts = task.settings, arrays.load(task.inputs["parts"], Folds)
    candidates, criteria = grid(settings["axes"]), Criteria.of(settings["select"])
    found = searches(task)(candidates[0].space).scores(
        parts, candidates, settings["scores"], criteria
    )
    by_repeat = found.reshape(-1, settings["repeats"], *found.shape[1:]).transpose(4, 1, 3, 0, 2)
    arrays.save(out, Sweep(*over_draws(*by_repeat)))
