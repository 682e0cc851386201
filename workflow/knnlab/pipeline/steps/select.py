"""The choice of each outer part, and overall, and how it did in cross-validation."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from knnlab.evaluation.answers import Answers, pooled
from knnlab.evaluation.curves import ranked
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.scoring import cross_validated, fold_scores
from knnlab.pipeline.steps.found import searches, space_numbers
from knnlab.store import arrays
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task
from knnlab.tuning import diagnosis
from knnlab.tuning.candidates import Candidate, by_space, grid
from knnlab.tuning.choice import Choice, Question, choices, from_scores
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.parts import Draw, Folds
from knnlab.tuning.sweep import FoldScores, Sweep, over_draws


def _sweep(task: Task, candidates: list[Candidate]) -> Sweep:
    """Of `select.by`, with no score for a k that exceeds what editing leaves an outer part."""
    joined = Sweep(*np.zeros((2, task.inputs["split"].facts["parts"], len(candidates))))
    for space, numbers in enumerate(by_space(candidates).values()):
        if artifact := task.inputs.get(f"sweep/{space}"):
            own, row = (
                arrays.load(artifact, Sweep),
                artifact.settings["scores"].index(task.settings["select"]["by"]),
            )
            joined.mean[:, numbers], joined.se[:, numbers] = own.mean[row], own.se[row]
        if edit := task.inputs.get(f"edit/{space}"):
            too_large = [i for i in numbers if candidates[i].k > min(edit.facts["kept"])]
            joined.mean[:, too_large] = joined.se[:, too_large] = np.nan
    return joined


def _cross_validated(
    task: Task, draws: list[Draw], answers: list[Answers], criteria: Criteria
) -> Json:
    names = [name for name, own in SCORES.items() if own.of == "classes"]
    names = list(dict.fromkeys([*names, criteria.by, task.settings["select"]["score"]]))
    each = zip(draws, answers, strict=True)
    found = np.mean(
        [cross_validated(names, d.held_folds, own, criteria.aim) for d, own in each], axis=0
    )
    return {
        name: {"mean": mean, "se": se}
        for name, (mean, se) in zip(names, found.tolist(), strict=True)
    }


def _choose(
    task: Task, candidates: list[Candidate], sweep: Sweep, out: Path
) -> tuple[list[Choice], Json | None]:
    """Each outer part's choice and then the overall one, and that one's scores."""
    criteria, count = Criteria.of(task.settings["select"]), len(sweep.mean)
    draws = arrays.load(task.inputs["parts"], Folds).draws if "parts" in task.inputs else []
    each = len(draws) // count
    asked = [
        Question(draws[i * each : (i + 1) * each], sweep.mean[i], sweep.se[i]) for i in range(count)
    ]
    asked += [Question(draws, *over_draws(sweep.mean, sweep.se))] * (count > 1)
    if not draws:
        return [from_scores(candidates, own, criteria) for own in (*asked[:count], asked[-1])], None
    positive, score = criteria.aim.positive, task.settings["select"]["score"]
    detailed = positive is not None or SCORES[score].needs_probabilities
    found = choices(candidates, asked, criteria, search := searches(task), detailed)
    first, ks = search(found[-1][0].first.space), sorted({own.k for own in candidates})
    arrays.save(out, diagnosis.suspects(first, draws), diagnosis.errors(first, draws[0], ks))
    own = zip(draws, (one for _, answers in found[:count] for one in answers), strict=True)
    scores = [fold_scores(criteria.by, draw.held_folds, one, criteria.aim) for draw, one in own]
    arrays.save(out, sweep, FoldScores(np.concatenate(scores)))
    if positive is not None:
        everything = pooled(found[-1][1])
        arrays.save(out, ranked(everything.actual == positive, everything.shares[:, positive])[0])
    chosen = [choice for choice, _ in (*found[:count], found[-1])]
    return chosen, _cross_validated(task, draws, found[-1][1], criteria)


def _kept_share(task: Task, spaces: list[int]) -> float | None:
    """Of the outer parts' training rows, by the editing that each chose. None if none can edit."""
    if not task.all_of("edit"):
        return None
    trained = [len(part.train) for part in arrays.load(task.inputs["split"], Folds)]
    edits = (task.inputs.get(f"edit/{space}") for space in spaces)
    kept = sum(edit.facts["kept"][i] if edit else trained[i] for i, edit in enumerate(edits))
    return kept / sum(trained)


def run(task: Task, out: Path) -> Json:
    candidates, numbers = grid(task.settings["axes"]), space_numbers(task)
    sweep = _sweep(task, candidates)
    (*chosen, overall), scores = _choose(task, candidates, sweep, out)
    selection = {
        "overall": asdict(overall),
        "splits": list(map(asdict, chosen)),
        "cv": scores,
        "dropped": np.flatnonzero(np.isnan(sweep.se).any(axis=0)).tolist(),
    }
    (out / "selection.json").write_bytes(to_json(selection))
    return {
        "spaces": sorted({numbers[pick.space] for choice in chosen for pick in choice.picks}),
        "kept": _kept_share(task, [numbers[choice.first.space] for choice in chosen]),
    }
