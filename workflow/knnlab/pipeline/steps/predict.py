"""Classes and probabilities of the test rows, and who voted for the most confident mistakes."""

from pathlib import Path

from knnlab.pipeline.steps.found import searches
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.task import Task
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.parts import Folds
from knnlab.tuning.testing import outcomes_of
from knnlab.voting.voters import voters

_MISTAKES_SHOWN = 10


def run(task: Task, out: Path) -> None:
    select, search = task.inputs["select"], searches(task)
    chosen = [Candidate(**own) for own in select.json("selection.json")["splits"]]
    spaces = select.facts["spaces"]
    outer = arrays.load(task.inputs["parts"], Folds)
    outcomes, parts = outcomes_of(outer, chosen, map(search, spaces)), list(outer)
    arrays.save(out, outcomes)

    mistakes = []
    for place in outcomes.confident_mistakes(_MISTAKES_SHOWN):
        split = outcomes.split[place]
        own, candidate = search(spaces[split]), chosen[split]
        found = own.found.span(place, place + 1)
        labels = parts[split].labels(own.labels)
        cast = voters(found, labels, own.sizes[split], candidate.rule, candidate.k)
        mistakes.append({"outcome": place, "voters": list(map(vars, cast))})
    (out / "mistakes.json").write_bytes(to_json(mistakes))
