"""The ablation table: each variant against the base under the same condition."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knnlab.common.conventions import BASE
from knnlab.common.types import Ints
from knnlab.data.dataset import Rows
from knnlab.data.vocabulary import Identity, identity
from knnlab.evaluation.intervals import obstacle, of_score
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.significance import compare, holm
from knnlab.store import arrays
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task

Codes = dict[tuple[Identity, int], int]


@dataclass(frozen=True)
class _Tested:
    """Outcomes with file row numbers, and with class codes that all variants share."""

    outcomes: Outcomes
    groups: Ints | None
    obstacle: str | None


def _load(task: Task, number: int, codes: Codes) -> _Tested | None:
    if f"predict/{number}" not in task.inputs:
        return None
    ingest = task.inputs[f"ingest/{number}"]
    rows, own = arrays.load(ingest, Rows), arrays.load(task.inputs[f"predict/{number}"], Outcomes)
    keys, seen = [], Counter[Identity]()
    for key in map(identity, ingest.facts["classes"]):  # 3.1 and 3.10 may be two classes.
        keys.append((key, seen[key]))
        seen[key] += 1
    code = np.array([codes.setdefault(key, len(codes)) for key in keys])
    shared = replace(
        own, row=rows.numbers[own.row], actual=code[own.actual], predicted=code[own.predicted]
    )
    groups, sizes = rows.groups_of(own.row), np.bincount(rows.labels[~rows.from_test_file])
    return _Tested(shared, groups, obstacle(own, task.settings["score"], groups, sizes))


def _row(task: Task, number: int, base: _Tested | None, own: _Tested | None) -> Json:
    name = task.settings["score"]
    row: Json = {"variant": task.settings["names"][number], "test": "none", "measured_on": "test"}
    sizes = task.inputs[f"split/{number}"].facts
    row["training_rows"] = sizes["trained"] / sizes["parts"]
    row["kept"] = task.inputs[f"select/{number}"].facts["kept"]
    if own is None:
        cv = task.inputs[f"select/{number}"].json("selection.json")["cv"]
        return row | {
            "score": cv[name]["mean"] if cv and name in cv else None,
            "measured_on": "cv",
            "why": "it has no test set",
        }
    row["score"] = float(own.outcomes.scores(name).mean())
    if not own.obstacle:
        row["score_low"], row["score_high"] = of_score(own.outcomes, name, own.groups)
    if own is base:
        return row | {"difference": 0.0}
    if base is None:
        return row | {"why": "the base has no test set"}
    if not base.outcomes.pairs_with(own.outcomes):
        return row | {"unpaired": True, "why": "its test rows or their labels are not the base's"}
    grouped = own if base.groups is None else base
    if grouped.obstacle:
        gap = row["score"] - float(base.outcomes.scores(name).mean())
        return row | {"difference": gap, "why": grouped.obstacle}
    return row | vars(compare(base.outcomes, own.outcomes, name, grouped.groups))


def run(task: Task, out: Path) -> None:
    codes: Codes = {}
    rows, base = [], None
    for number, name in enumerate(task.settings["names"]):
        own = _load(task, number, codes)
        base = own if name == BASE else base
        rows.append(_row(task, number, base, own))
    tested = [row for row in rows if "p" in row]
    for row, adjusted in zip(tested, holm([row["p"] for row in tested]), strict=True):
        row["p_holm"] = adjusted
    (out / "comparison.json").write_bytes(to_json(rows))
