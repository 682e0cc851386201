"""The scores of every candidate on the inner parts."""

from pathlib import Path

import numpy as np

from knnlab.pipeline.steps.found import searches
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.candidates import by_space, grid
from knnlab.tuning.parts import Folds
from knnlab.tuning.sweep import Sweep


def run(task: Task, out: Path) -> None:
    parts, candidates = arrays.load(task.inputs["parts"], Folds), grid(task.settings["model"])
    names, search = task.settings["scores"], searches(task)
    results = np.empty((len(parts.draws), len(candidates), len(names), 2))
    for space, numbers in enumerate(by_space(candidates).values()):
        results[:, numbers] = search(space).scores(parts, [candidates[i] for i in numbers], names)
    by_outer_part = results.reshape(-1, task.settings["repeats"], *results.shape[1:]).mean(axis=1)
    arrays.save(out, Sweep(*by_outer_part.transpose(3, 2, 0, 1)))
