"""The chosen candidate of each outer part, and overall, and its score in each fold."""

from pathlib import Path

import numpy as np

from knnlab.pipeline.steps.found import searches
from knnlab.store import arrays
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task
from knnlab.tuning.candidates import Candidate, by_space, grid
from knnlab.tuning.parts import Folds
from knnlab.tuning.selection import choose
from knnlab.tuning.sweep import FoldScores, Sweep


def _sweep(task: Task, candidates: list[Candidate]) -> tuple[list[str], Sweep]:
    """With no score for a k that exceeds what editing leaves some outer part."""
    if "sweep" in task.inputs:
        names, sweep = (
            task.inputs["sweep"].settings["scores"],
            arrays.load(task.inputs["sweep"], Sweep),
        )
    else:
        shape = (1, task.inputs["split"].facts["parts"], len(candidates))
        names, sweep = [task.settings["score"]], Sweep(np.zeros(shape), np.zeros(shape))
    for space, numbers in enumerate(by_space(candidates).values()):
        if edit := task.inputs.get(f"edit/{space}"):
            sweep.mean[..., [i for i in numbers if candidates[i].k > min(edit.facts["kept"])]] = (
                np.nan
            )
    return names, sweep


def _fold_scores(task: Task, chosen: list[Candidate], spaces: list[int]) -> FoldScores:
    draws, search = arrays.load(task.inputs["parts"], Folds).draws, searches(task)
    repeats, scores = len(draws) // len(chosen), {}
    for number in sorted(range(len(draws)), key=lambda number: spaces[number // repeats]):
        own, space = chosen[number // repeats], spaces[number // repeats]
        scores[number] = search(space).fold_scores(draws[number], own, task.settings["score"])
    return FoldScores(np.concatenate([scores[number] for number in range(len(draws))]))


def _kept_share(task: Task, spaces: list[int]) -> float | None:
    """Of the outer parts' training rows, by the editing that each chose. None if none can edit."""
    if not task.all_of("edit"):
        return None
    trained = [len(part.train) for part in arrays.load(task.inputs["split"], Folds)]
    edits = (task.inputs.get(f"edit/{space}") for space in spaces)
    kept = sum(edit.facts["kept"][i] if edit else trained[i] for i, edit in enumerate(edits))
    return kept / sum(trained)


def run(task: Task, out: Path) -> Json:
    candidates, score, rule = (
        grid(task.settings["model"]),
        task.settings["score"],
        task.settings["rule"],
    )
    names, sweep = _sweep(task, candidates)
    mean, se, row = sweep.mean.mean(axis=1), sweep.se.mean(axis=1), names.index(score)
    overall = choose(candidates, mean[row], se[row], score, rule)
    chosen = [
        candidates[choose(candidates, own_mean, own_se, score, rule)]
        for own_mean, own_se in zip(sweep.mean[row], sweep.se[row], strict=True)
    ]
    numbers = {space: number for number, space in enumerate(by_space(candidates))}
    spaces, scores = [numbers[candidate.space] for candidate in chosen], None
    if "sweep" in task.inputs:
        scores = {
            name: {"mean": mean[i, overall], "se": se[i, overall]} for i, name in enumerate(names)
        }
        arrays.save(out, _fold_scores(task, chosen, spaces))
    selection = {
        "selected": vars(candidates[overall]),
        "splits": list(map(vars, chosen)),
        "cv": scores,
        "dropped": np.flatnonzero(np.isnan(mean[row])).tolist(),
    }
    (out / "selection.json").write_bytes(to_json(selection))
    return {"spaces": spaces, "kept": _kept_share(task, spaces)}
