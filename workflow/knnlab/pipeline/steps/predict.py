"""Classes and probabilities of the test rows, and who voted for the most confident mistakes."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.found import searches
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task
from knnlab.tuning.choice import Choice
from knnlab.tuning.parts import Folds
from knnlab.tuning.testing import outcomes_of, voters_of, votes_of

_MISTAKES_SHOWN = 10


def run(task: Task, out: Path) -> None:
    select, search = task.inputs["select"], searches(task)
    chosen = list(map(Choice.from_json, select.json("selection.json")["splits"]))
    outer, labels = (
        arrays.load(task.inputs["parts"], Folds),
        arrays.load(task.inputs["ingest"], RowMetadata).labels,
    )
    votes = votes_of(outer, chosen, search, select.settings["select"]["positive"])
    arrays.save(out, outcomes := outcomes_of(outer, labels, votes))
    places, parts = outcomes.confident_mistakes(_MISTAKES_SHOWN), list(outer)
    splits = outcomes.split[places]
    cast = voters_of(places, [parts[i] for i in splits], [chosen[i] for i in splits], search)
    mistakes = [
        {"outcome": place, "voters": list(map(vars, own))}
        for place, own in zip(places, cast, strict=True)
    ]
    (out / "mistakes.json").write_bytes(to_json(mistakes))
