"""Each variant and rival against the base under the same condition."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.constants import BASE
from knnlab.evaluation.answers import Aim
from knnlab.evaluation.cutoff import CutoffRule
from knnlab.evaluation.intervals import obstacle, of_score
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.significance import compare, holm
from knnlab.evaluation.training_variance import Tuning, resample_cutoff
from knnlab.features.dataset import RowMetadata
from knnlab.schema.vocabulary import Identity, identity
from knnlab.store import arrays
from knnlab.store.files import Json, to_json
from knnlab.store.task import Task


@dataclass(frozen=True)
class _Tested:
    """Outcomes with file row numbers. `classes` tell their codes apart in any spelling."""

    outcomes: Outcomes
    classes: list[tuple[Identity, int]]
    sizes: Ints
    groups: Ints | None
    aim: Aim
    tuning: Tuning

    def like(self, base: "_Tested") -> "_Tested":
        """With the base's codes and aim, if it has the base's classes."""
        if set(self.classes) != set(base.classes):
            return self
        own, code = self.outcomes, np.array([base.classes.index(key) for key in self.classes])
        if self.classes != base.classes:
            shares = own.probabilities[:, np.argsort(code)]
            own = replace(
                own, actual=code[own.actual], predicted=code[own.predicted], probabilities=shares
            )
        tuning = self.tuning
        if tuning.cutoff_tables is not None and code[self.aim.positive] != base.aim.positive:
            # With the other class as the positive one, a confusion table is read backwards.
            tuning = replace(tuning, cutoff_tables=tuning.cutoff_tables[::-1])
        sizes = self.sizes[np.argsort(code)]
        return _Tested(own, base.classes, sizes, self.groups, base.aim, tuning)

    def obstacle(self, score: str) -> str | None:
        return obstacle(self.outcomes, score, self.groups, self.sizes, self.aim)


def _name_positive_class(task: Task, number: int) -> str | None:
    """Return the label of an experiment's positive class, or None unless it has two classes."""
    positive = task.inputs[f"select/{number}"].settings["select"]["positive"]
    classes = task.inputs[f"ingest/{number}"].facts["classes"]
    return None if positive is None else str(classes[positive])


def _describe_tuning(
    task: Task, number: int, outcomes: Outcomes, groups: Ints | None, aim: Aim
) -> Tuning:
    """Describe how an experiment was tuned. A rival has its kNN's priors and cut-off rule."""
    select = task.inputs[f"select/{number}"]
    is_rival = task.settings["names"][number] in task.settings["rivals"]
    rule = CutoffRule.of(select.settings["select"]["cutoff"])
    choices = select.json("selection.json")["splits"]
    priors = {member["priors"] for choice in choices for member in choice["picks"]}
    cutoff_tables = None
    if rule and rule.fixed is None:
        cutoff_tables = resample_cutoff(outcomes, rule, groups, aim)
    return Tuning(
        has_candidates=not is_rival and any(len(axis) > 1 for axis in select.settings["axes"]),
        is_plain_vote=rule is None and priors == {"data"},
        cutoff_tables=cutoff_tables,
    )


def _load(task: Task, number: int) -> _Tested | None:
    if f"predict/{number}" not in task.inputs:
        return None
    ingest, select = (
        task.inputs[f"ingest/{number}"],
        task.inputs[f"select/{number}"].settings["select"],
    )
    rows, own = (
        arrays.load(ingest, RowMetadata),
        arrays.load(task.inputs[f"predict/{number}"], Outcomes),
    )
    keys, seen = [], Counter[Identity]()
    for key in map(identity, ingest.facts["classes"]):  # 3.1 and 3.10 may be two classes.
        keys.append((key, seen[key]))
        seen[key] += 1
    groups = rows.get_groups(own.row)
    aim = Aim.of({key: select[key] for key in ("positive", "costs")})
    return _Tested(
        replace(own, row=rows.numbers[own.row]),
        keys,
        np.bincount(rows.labels[~rows.from_test_file], minlength=len(keys)),
        groups,
        aim,
        _describe_tuning(task, number, own, groups, aim),
    )


def _against(name: str, base: _Tested | None, own: _Tested) -> Json:
    """The score, and if it can be had the test."""
    if SCORES[name].needs_two_classes and own.aim.positive is None:
        return {"score": None, "why": "the score needs two classes"}
    score = own.outcomes.mean(name, own.aim)
    row: Json = {"score": None if np.isnan(score) else score}
    if not (own_obstacle := own.obstacle(name)):
        row["score_low"], row["score_high"] = of_score(own.outcomes, name, own.groups, own.aim)
    if own is base:
        return row | {"difference": 0.0}
    if base is None:
        return row | {"why": "the base has no test set"}
    if own.classes != base.classes or not base.outcomes.pairs_with(own.outcomes):
        return row | {"unpaired": True, "why": "its test rows or their labels are not the base's"}
    if why := base.obstacle(name) or own_obstacle:
        gap = score - base.outcomes.mean(name, base.aim)
        return row | {"why": why} | ({} if np.isnan(gap) else {"difference": gap})
    groups = own.groups if base.groups is None else base.groups
    tunings = (base.tuning, own.tuning)
    return row | vars(compare(base.outcomes, own.outcomes, name, groups, base.aim, tunings))


def _row(task: Task, number: int, base: _Tested | None, own: _Tested | None) -> Json:
    name, variant = task.settings["score"], task.settings["names"][number]
    sizes, select = task.inputs[f"split/{number}"].facts, task.inputs[f"select/{number}"]
    is_rival = variant in task.settings["rivals"]
    row: Json = {"variant": variant, "rival": is_rival, "test": "none", "measured_on": "test"}
    row["training_rows"] = sizes["trained"] / sizes["parts"]
    row["kept"] = None if is_rival else select.facts["kept"]
    row["positive"] = (
        _name_positive_class(task, number) if SCORES[name].depends_on_positive else None
    )
    if own:
        return row | _against(name, base, own)
    cv = select.json("selection.json")["cv"]
    score = cv[name]["mean"] if cv and name in cv else None
    return row | {"score": score, "measured_on": "cv", "why": "it has no test set"}


def run(task: Task, out: Path) -> None:
    rows, base = [], None
    for number, name in enumerate(task.settings["names"]):
        own = _load(task, number)
        if name == BASE:
            base = own
        elif own and base:
            own = own.like(base)
        rows.append(_row(task, number, base, own))
    for is_rival in (False, True):
        tested = [row for row in rows if "p" in row and row["rival"] == is_rival]
        for row, adjusted in zip(tested, holm([row["p"] for row in tested]), strict=True):
            row["p_holm"] = adjusted
    (out / "comparison.json").write_bytes(to_json(rows))
