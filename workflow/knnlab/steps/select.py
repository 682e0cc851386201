"""The chosen candidate of each outer part, and overall."""

from pathlib import Path

import numpy as np

from knnlab.errors import KnnlabError
from knnlab.knn.candidates import grid
from knnlab.knn.scores import SCORES
from knnlab.knn.selection import RULES
from knnlab.knn.sweep import Sweep
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    settings, candidates = task.settings, grid(task.settings["model"])
    shape = (len(SCORES), task.inputs["split"].facts["parts"], len(candidates))
    has_cv = "sweep" in task.inputs
    sweep = (
        arrays.load(task.inputs["sweep"], Sweep)
        if has_cv
        else Sweep(np.zeros(shape), np.zeros(shape))
    )
    for number, candidate in enumerate(candidates):
        edit = task.inputs.get(f"edit/{settings['searches'].index(candidate.search)}")
        if edit and candidate.k > edit.facts["smallest"]:
            sweep.mean[..., number] = np.nan
    dropped = np.isnan(sweep.mean[0]).any(axis=0)
    if dropped.all():
        raise KnnlabError(
            f"model.editing leaves some part fewer than {candidates[0].k} rows, too few for any "
            "k in model.k. Add a smaller k, such as 1."
        )

    rule, row = RULES[settings["rule"]], list(SCORES).index(settings["score"])
    mean, se = sweep.mean.mean(axis=1), sweep.se.mean(axis=1)
    overall = rule(candidates, mean[row], se[row])
    scores = {
        name: {"mean": mean[i, overall], "se": se[i, overall]} for i, name in enumerate(SCORES)
    }
    selection = {
        "selected": vars(candidates[overall]),
        "splits": [
            vars(candidates[rule(candidates, *own)])
            for own in zip(sweep.mean[row], sweep.se[row], strict=True)
        ],
        "cv": scores if has_cv else None,
        "dropped": np.flatnonzero(dropped).tolist(),
    }
    (out / "selection.json").write_bytes(to_json(selection))
