"""The explorer's lists of cases: test rows, suspect labels and new rows, with their neighbours.

A row is known by its position in the data. The new rows are numbered on from the last of those.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.label_sets import find_distinct_sets
from knnlab.arrays.types import Bools, Floats, Ints, Matrix
from knnlab.limits import MOST_EXPLAINED_OTHER_ROWS
from knnlab.report.explorer.packing import pack_array
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.targets.target import Votes
from knnlab.targets.vote_shares import SEVERAL_ROWS, VoteShares
from knnlab.uncertainty.assessment import Assessment
from knnlab.uncertainty.novelty import find_rejected

_BYTES_PER_CASE = 50
_BYTES_PER_NEIGHBOUR = 27
_TEST_ROWS_PER_OTHER = 4  # In this proportion the lists share the room, if it is short.


@dataclass(frozen=True)
class CaseList:
    """The first cases of the `n_all` in the list of that `name`, the most telling first.

    Each array is (cases,), and the queries of `shares` are the cases. `y_true` is None for new
    rows. `measure` is the predicted class's share of the vote, or else the error. `splits` count
    from 1, and are 0 where they do not matter.
    """

    name: str
    n_all: int
    rows: Ints
    splits: Ints
    y_true: Matrix | None
    y_pred: Matrix
    is_wrong: Bools
    measure: Floats
    novelty: Floats
    shares: VoteShares

    def take_first(self, n_cases: int) -> "CaseList":
        """Return the first so many cases."""
        names = ("rows", "splits", "y_true", "y_pred", "is_wrong", "measure", "novelty")
        present = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        shortened = {name: values[:n_cases] for name, values in present.items()}
        return replace(self, shares=self.shares.take(self.shares.query < n_cases), **shortened)


def collect_lists(results: Results) -> list[CaseList]:
    """Return each list that the experiment has cases for."""
    lists = []
    if results.test:
        lists.append(_list_test_rows(results))
    if results.cv and "suspects" in results.target.report_sections and len(results.suspects.row):
        lists.append(_list_suspects(results))
    if "apply" in results.inputs:
        lists.append(_list_new_rows(results))
    return lists


def _list_test_rows(results: Results) -> CaseList:
    predictions = results.predictions
    positions = predictions.order_for_review()[: results.vote_shares.query[-1] + 1]
    errors = predictions.errors
    measure = predictions.confidence if results.task == "classification" else errors
    splits = predictions.split[positions] + 1
    return CaseList(
        name="test",
        n_all=len(predictions.row),
        rows=predictions.row[positions],
        splits=splits if results.has_several_splits else np.zeros_like(splits),
        y_true=predictions.y_true[positions],
        y_pred=predictions.y_pred[positions],
        is_wrong=errors[positions] != 0,
        measure=measure[positions],
        novelty=results.assessment.novelty[positions],
        shares=results.vote_shares,
    )


def _list_suspects(results: Results) -> CaseList:
    suspects = results.suspects
    first = slice(MOST_EXPLAINED_OTHER_ROWS)
    rows = suspects.row[first]
    return CaseList(
        name="suspects",
        n_all=len(suspects.row),
        rows=rows,
        splits=np.zeros_like(rows),
        y_true=suspects.label[first],
        y_pred=suspects.suggested[first],
        is_wrong=np.ones(len(rows), dtype=bool),
        measure=suspects.share[first],
        novelty=np.full(len(rows), np.nan),
        shares=arrays.load(results.inputs["select"], VoteShares),
    )


def _list_new_rows(results: Results) -> CaseList:
    artifact = results.inputs["apply"]
    votes = arrays.load(artifact, Votes)
    positions = np.arange(min(len(votes.tied), MOST_EXPLAINED_OTHER_ROWS))
    y_pred = votes.y_pred[positions]
    measure = np.full(len(positions), np.nan)
    if results.task == "classification":
        measure = np.asarray(votes.probabilities[positions, y_pred])
    # The final model knows its rows by their numbers in the file.
    numbers = results.rows.numbers[: results.n_rows]
    position_of_number = np.zeros(numbers.max() + 1, dtype=np.int64)
    position_of_number[numbers] = np.arange(len(numbers))
    return CaseList(
        name="new",
        n_all=len(votes.tied),
        rows=len(results.rows.labels) + positions,
        splits=np.zeros_like(positions),
        y_true=None,
        y_pred=y_pred,
        is_wrong=np.zeros(len(positions), dtype=bool),
        measure=measure,
        novelty=arrays.load(artifact, Assessment).novelty[positions],
        shares=arrays.load(artifact, VoteShares).renumber_rows(position_of_number),
    )


def keep_within(lists: list[CaseList], bytes_of_row: Floats, most_bytes: int) -> list[CaseList]:
    """Shorten the lists until they fit, with their rows. A row is paid for by its first case.

    The cases are admitted in turns, while the bytes last. Each turn admits one test row, and every
    few turns also admit one case of each other list. `bytes_of_row` has the size of every row.
    """
    # For each list, the turn at which each of its cases is admitted.
    turns = [
        np.arange(len(each.rows)) * (1 if each.name == "test" else _TEST_ROWS_PER_OTHER)
        for each in lists
    ]
    n_turns = 1 + max((int(of_list[-1]) for of_list in turns), default=0)
    first_turn_of_row = np.full(len(bytes_of_row), n_turns)
    costs = np.zeros(n_turns + 1)
    for each, of_list in zip(lists, turns, strict=True):
        shares = each.shares
        is_one_row = shares.row != SEVERAL_ROWS
        np.minimum.at(first_turn_of_row, each.rows, of_list)
        np.minimum.at(first_turn_of_row, shares.row[is_one_row], of_list[shares.query[is_one_row]])
        n_neighbours = np.bincount(shares.query, minlength=len(of_list))
        costs[of_list] += _BYTES_PER_CASE + _BYTES_PER_NEIGHBOUR * n_neighbours
    costs += np.bincount(first_turn_of_row, bytes_of_row, n_turns + 1)
    n_affordable = max(1, int((np.cumsum(costs[:-1]) <= most_bytes).sum()))
    pairs = zip(lists, turns, strict=True)
    return [each.take_first(int((of_list < n_affordable).sum())) for each, of_list in pairs]


def find_rows(lists: list[CaseList]) -> Ints:
    """Return the sorted rows that are cases, or neighbours of cases."""
    pieces = [rows for each in lists for rows in (each.rows, each.shares.row)]
    rows = np.unique(np.concatenate([np.empty(0, dtype=np.int64), *pieces]))
    return np.asarray(rows[rows != SEVERAL_ROWS])


def pack(cases: CaseList, rows: Ints, results: Results) -> Json:
    """Return a list as JSON values. It names a row by its position among the packed `rows`."""
    shares = cases.shares
    is_rejected = np.zeros(len(cases.rows), dtype=bool)
    if results.reject:
        is_rejected = find_rejected(cases.novelty, results.reject)
    neighbour_rows = np.where(shares.row == SEVERAL_ROWS, -1, np.searchsorted(rows, shares.row))
    return {
        "name": cases.name,
        "row": pack_array(np.searchsorted(rows, cases.rows), "i4"),
        "split": pack_array(cases.splits, "i4"),
        "actual": None if cases.y_true is None else _pack_predictions(cases.y_true, results),
        "predicted": _pack_predictions(cases.y_pred, results),
        "isWrong": pack_array(cases.is_wrong, "u1"),
        "isRejected": pack_array(is_rejected, "u1"),
        "measure": pack_array(cases.measure, "f4"),
        "novelty": pack_array(cases.novelty, "f4"),
        "neighbours": {
            "start": pack_array(shares.find_starts(len(cases.rows)), "i4"),
            "row": pack_array(neighbour_rows, "i4"),
            "label": _pack_labels(shares.label, results),
            "distance": pack_array(shares.distance, "f4"),
            "share": pack_array(shares.share, "f4"),
            "count": pack_array(shares.n_rows, "i4"),
        },
    }


def _pack_labels(labels: Floats, results: Results) -> Json:
    """Return the distinct `names` of some entries of `y`, and each entry's `code` among them."""
    distinct, codes = np.unique(labels, return_inverse=True)
    describe = results.target.describe_label
    names = ["" if math.isnan(label) else describe(label) for label in distinct.tolist()]
    return {"names": names, "code": pack_array(codes, "i4")}


def _pack_predictions(y: Matrix, results: Results) -> Json:
    """Do as `_pack_labels` does, for labels in the form that predictions have."""
    if results.task != "multilabel":
        return _pack_labels(y, results)
    sets, codes = find_distinct_sets(y)
    labels = (sets.list_labels(number) for number in range(len(sets)))
    names = [";".join(results.classes[i] for i in of_set) or fill("(none)") for of_set in labels]
    return {"names": names, "code": pack_array(codes, "i4")}
