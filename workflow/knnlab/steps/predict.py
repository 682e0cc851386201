"""Classes and probabilities of the test rows, and who voted for the most confident mistakes."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from knnlab.data.dataset import Rows
from knnlab.knn.candidates import Candidate
from knnlab.knn.neighbours import ClassSizes, Neighbours
from knnlab.knn.outcomes import Outcomes
from knnlab.knn.parts import Parts
from knnlab.knn.types import Ints
from knnlab.knn.voters import voters
from knnlab.knn.voting import Electorate, vote
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task

_MISTAKES_SHOWN = 10


def run(task: Task, out: Path) -> None:
    labels = arrays.load(task.inputs["ingest"], Rows).labels
    dealt = arrays.load(task.inputs["parts"], Parts)
    parts = list(dealt)
    chosen = [Candidate(**own) for own in task.inputs["select"].json("selection.json")["splits"]]
    searches = [task.settings["searches"].index(candidate.search) for candidate in chosen]

    @lru_cache(maxsize=2)
    def searched(number: int) -> tuple[Neighbours, Ints]:
        artifact = task.inputs[f"neighbours/{number}"]
        return arrays.load(artifact, Neighbours), arrays.load(artifact, ClassSizes).counts

    votes = []
    for part, candidate, search in zip(parts, chosen, searches, strict=True):
        found, sizes = searched(search)
        electorate = Electorate.single(labels, sizes[part.number], len(part.held))
        votes.append(vote(found.span(part.start, part.stop), electorate, candidate))
    rows = np.concatenate([part.held for part in parts])
    outcomes = Outcomes(
        split=np.repeat(np.arange(len(parts)), [len(part.held) for part in parts]),
        row=rows,
        actual=labels[rows],
        predicted=np.concatenate([some.predicted for some in votes]),
        tied=np.concatenate([some.tied for some in votes]),
        probabilities=np.concatenate([some.probabilities for some in votes]),
        commonest=np.array([np.bincount(labels[part.train]).argmax() for part in parts]),
        train_rows=np.array([len(part.train) for part in parts]),
        repeat=dealt.repeats,
    )
    arrays.save(out, outcomes)

    mistakes = []
    for place in outcomes.confident_mistakes(_MISTAKES_SHOWN):
        split = outcomes.split[place]
        found, sizes = searched(searches[split])
        own = voters(found, place, labels, sizes[split], chosen[split])
        mistakes.append({"outcome": place, "voters": [vars(voter) for voter in own]})
    (out / "mistakes.json").write_bytes(to_json(mistakes))
