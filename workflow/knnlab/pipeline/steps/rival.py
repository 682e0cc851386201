"""A rival's answers. One task fits it to some parts, and one decides as the kNN's splits did."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.labelled import scaled_parts
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning import rivals
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.parts import Folds
from knnlab.tuning.testing import outcomes_of


def _fit(task: Task, out: Path) -> None:
    arrays.save(out, rivals.guesses(task.settings["rival"], *scaled_parts(task), task.threads))


def _decide(task: Task, out: Path) -> None:
    inputs, criteria, votes = task.inputs, Criteria.of(task.settings), []
    labels, outer = (
        arrays.load(inputs["ingest"], RowMetadata).labels,
        arrays.load(inputs["split"], Folds),
    )
    tested, splits = (
        arrays.load(inputs["outer"], rivals.Guesses),
        inputs["select"].json("selection.json")["splits"],
    )
    inner = arrays.load(inputs["inner"], rivals.Guesses) if "inner" in inputs else None
    draws = arrays.load(inputs["folds"], Folds).draws if inner else []
    for part, choice in zip(outer, splits, strict=True):
        priors, cutoff = choice["picks"][0]["priors"], choice["cutoff"]
        if inner:
            each = len(draws) // len(splits)
            own = draws[part.number * each : (part.number + 1) * each]
            cutoff = rivals.cutoff_of(inner, own, labels, priors, criteria)
        shares = tested.shares(slice(part.start, part.stop), part.number, priors)
        votes.append(rivals.votes_of(shares, cutoff, criteria.aim.positive))
    arrays.save(out, outcomes_of(outer, labels, votes))


def run(task: Task, out: Path) -> None:
    (_decide if "select" in task.inputs else _fit)(task, out)
