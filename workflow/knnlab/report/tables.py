"""The CSV files of one experiment."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.evaluation.curves import Curve
from knnlab.evaluation.scoring import score_tables
from knnlab.methods.selection import ScoringOptions
from knnlab.model_selection.nested import FoldScores
from knnlab.model_selection.testing import NearestRows
from knnlab.report.csv_text import Columns, format_cells, format_codes, format_numbers, render
from knnlab.report.predictions import (
    Identifiers,
    format_labels,
    insert_identifiers,
    render_new_predictions,
    render_predictions,
)
from knnlab.report.results import RemovedRows, Results
from knnlab.report.used_features import find_used_features
from knnlab.store import arrays
from knnlab.targets.target import Votes
from knnlab.uncertainty.assessment import Assessment

_MOST_CUTOFFS = 10_000
_ROLES = ["unused", "train", "test"]


def write_tables(results: Results, out: Path) -> None:
    """Write every table that the experiment has."""

    def write(name: str, columns: Columns) -> None:
        (out / name).write_bytes(render(columns))

    def write_pieces(name: str, pieces: Iterator[bytes]) -> None:
        with (out / name).open("wb") as file:
            file.writelines(pieces)

    sections = results.target.report_sections
    write("splits.csv", _tabulate_splits(results))
    if results.cv:
        write("cv.csv", _tabulate_candidates(results))
        write("cv_folds.csv", _tabulate_folds(results))
    if results.cv and "suspects" in sections:
        write("suspects.csv", _tabulate_suspects(results))
    if results.cv and "positives" in sections and results.positive is not None:
        write("cutoffs.csv", _tabulate_cutoffs(results))
    if results.learnt_distance:
        write("importance.csv", _tabulate_importance(results))
    if results.test:
        write_pieces("predictions.csv", _render_test_predictions(results))
    if results.test and "mistakes" in sections:
        write("mistakes.csv", _tabulate_mistakes(results))
    if results.removed:
        write("removed.csv", _tabulate_removed(results, results.removed))
    if "apply" in results.inputs:
        votes = arrays.load(results.inputs["apply"], Votes)
        identifiers = results.inputs["new_rows"].json("identifiers.json")
        assessment = arrays.load(results.inputs["apply"], Assessment)
        pieces = render_new_predictions(
            votes, assessment, results.reject, results.target, identifiers
        )
        write_pieces("new_predictions.csv", pieces)


def _number_rows(results: Results, splits: Ints, rows: Ints) -> Columns:
    """Return the columns `split` and `row`, which both count from 1."""
    return {"split": format_numbers(splits + 1), "row": format_numbers(results.rows.numbers[rows])}


def _number_rows_of_splits(results: Results, rows_of_splits: list[Ints]) -> Columns:
    """Return the columns `split` and `row`, given some rows of each split."""
    splits = np.repeat(np.arange(len(rows_of_splits)), [len(rows) for rows in rows_of_splits])
    return _number_rows(results, splits, np.concatenate(rows_of_splits))


def _take_identifiers(results: Results, rows: Ints) -> Identifiers:
    row_list = rows.tolist()
    return {name: [cells[row] for row in row_list] for name, cells in results.identifiers.items()}


def _tabulate_splits(results: Results) -> Columns:
    """Return each row's role and CV folds in each train/test split."""
    y = results.rows.labels
    n_splits = len(results.splits)
    columns = _number_rows_of_splits(results, [np.arange(len(y))] * n_splits)
    roles = np.full((n_splits, len(y)), _ROLES.index("unused"), dtype=np.int8)
    for split in results.splits:
        roles[split.number, split.train] = _ROLES.index("train")
        roles[split.number, split.test] = _ROLES.index("test")
    columns["role"] = format_codes(roles.ravel(), _ROLES)

    folds = _find_validation_folds(results)
    fold_names = [None, *range(1, folds.max() + 1)]
    for repeat in range(folds.shape[1]):
        name = f"fold_{repeat + 1}" if repeat else "fold"
        columns[name] = format_codes(folds[:, repeat].ravel(), fold_names)

    if results.label_noise:
        noisy_y = np.array([split.get_labels(y) for split in results.splits])
        codes = np.where(noisy_y == y, len(results.classes), noisy_y)
        columns["flipped_to"] = format_codes(codes.ravel(), [*results.classes, None])
    return columns


def _find_validation_folds(results: Results) -> Ints:
    """Return the fold, from 1, that validates each row, or 0, as (splits, CV repeats, rows)."""
    n_rows = len(results.rows.labels)
    n_splits = len(results.splits)
    if not results.cv:
        return np.zeros((n_splits, 1, n_rows), dtype=np.int32)
    repeats = results.cv_splits.repeats
    folds = np.zeros((len(repeats), n_rows), dtype=np.int32)
    for number, repeat in enumerate(repeats):
        folds[number, repeat.test_rows] = repeat.fold_of_row + 1
    return folds.reshape(n_splits, -1, n_rows)


def _tabulate_candidates(results: Results) -> Columns:
    """Return each candidate's CV score in each train/test split."""
    usable = results.usable_candidates
    n_splits = len(results.splits)
    candidates = [results.candidates[position].to_keys() for position in usable]
    columns = {"split": format_numbers(np.repeat(np.arange(n_splits) + 1, len(usable)))}
    for key in results.model_keys:
        columns[key] = format_cells(candidate.get(key) for candidate in candidates) * n_splits
    columns["mean"] = format_numbers(results.candidate_scores.mean[:, usable].ravel())
    columns["se"] = format_numbers(results.candidate_scores.se[:, usable].ravel())
    return columns


def _tabulate_folds(results: Results) -> Columns:
    """Return the score in each CV fold of the model that its train/test split selected."""
    repeats = results.cv_splits.repeats
    repeats_per_split = len(repeats) // len(results.splits)
    split_of_fold, repeat_of_fold = np.divmod(results.cv_splits.repeat_of_split, repeats_per_split)
    return {
        "split": format_numbers(split_of_fold + 1),
        "repeat": format_numbers(repeat_of_fold + 1),
        "fold": format_numbers(np.concatenate([np.arange(len(repeat)) + 1 for repeat in repeats])),
        "rows": format_numbers(np.concatenate([repeat.test_sizes for repeat in repeats])),
        "score": format_numbers(arrays.load(results.inputs["select"], FoldScores).scores),
    }


def _render_test_predictions(results: Results) -> Iterator[bytes]:
    predictions = results.predictions
    return render_predictions(
        _number_rows(results, predictions.split, predictions.row),
        _take_identifiers(results, predictions.row),
        Votes(predictions.probabilities, predictions.y_pred, predictions.tied),
        results.assessment,
        results.reject,
        results.target,
        predictions.y_true,
    )


def _tabulate_mistakes(results: Results) -> Columns:
    predictions = results.predictions
    mistakes = predictions.mistakes
    rows = predictions.row[mistakes]
    if results.task == "classification":
        gravity = {"probability": format_numbers(predictions.confidence[mistakes])}
    elif results.task == "regression":
        gravity = {"error": format_numbers((predictions.y_pred - predictions.y_true)[mistakes])}
    else:
        gravity = {"wrong_labels": format_numbers(predictions.errors[mistakes].astype(int))}
    return insert_identifiers(
        _number_rows(results, predictions.split[mistakes], rows),
        _take_identifiers(results, rows),
        {
            "actual": format_labels(predictions.y_true[mistakes], results.target),
            "predicted": format_labels(predictions.y_pred[mistakes], results.target),
            **gravity,
            **_tabulate_nearest(results, mistakes),
        },
    )


def _tabulate_nearest(results: Results, positions: Ints) -> Columns:
    """Return the numbers and the labels of those predictions' nearest training rows."""
    nearest = arrays.load(results.inputs["predict"], NearestRows).rows[positions]
    splits = results.predictions.split[positions]
    labels = results.rows.labels[nearest]
    for split in results.splits if results.label_noise else []:
        is_in_split = splits == split.number
        labels[is_in_split] = split.get_labels(results.rows.labels)[nearest[is_in_split]]
    columns = {}
    for place, rows in enumerate(nearest.T):
        if (rows >= 0).all():
            decoded = results.target.decode(labels[:, place])
            columns[f"neighbour_{place + 1}"] = format_numbers(results.rows.numbers[rows])
            columns[f"neighbour_{place + 1}_label"] = format_labels(decoded, results.target)
    return columns


def _tabulate_suspects(results: Results) -> Columns:
    suspects = results.suspects
    return insert_identifiers(
        {"row": format_numbers(results.rows.numbers[suspects.row])},
        _take_identifiers(results, suspects.row),
        {
            "label": format_codes(suspects.label, results.classes),
            "suggested": format_codes(suspects.suggested, results.classes),
            "share": format_numbers(suspects.share),
        },
    )


def _tabulate_removed(results: Results, removed: RemovedRows) -> Columns:
    columns = _number_rows_of_splits(results, removed.rows)
    columns["class"] = format_codes(removed.labels, results.classes)
    return columns


def _tabulate_importance(results: Results) -> Columns:
    importance = results.importance
    order = np.argsort(-importance.mean, kind="stable")
    columns = {
        "feature": format_codes(order, results.schema.column_names),
        "importance": format_numbers(importance.mean[order]),
        "low": format_numbers(importance.low[order]),
        "high": format_numbers(importance.high[order]),
        "folds_selected": format_numbers(importance.n_selected[order]),
        "folds": format_cells([importance.n_folds]) * len(order),
    }
    if "fit" in results.inputs:  # A variant has no final model.
        columns["in_final_model"] = format_codes(
            find_used_features(results)[order], ["false", "true"]
        )
    return columns


def _tabulate_cutoffs(results: Results) -> Columns:
    """Return the final model's counts and rates at each cut-off, from its out-of-fold rows."""
    curve = arrays.load(results.inputs["select"], Curve)
    true_positives, false_negatives, false_positives, true_negatives = curve.table.astype(np.int64)
    values: dict[str, Numbers] = {
        "cutoff": curve.cutoffs,
        "flagged": true_positives + false_positives,
        "true_positives": true_positives,
        "false_positives": false_positives,
        "false_negatives": false_negatives,
        "true_negatives": true_negatives,
    }
    for name in ("sensitivity", "specificity", "precision"):
        values[name] = score_tables(name, curve.table, ScoringOptions())
    base_rate = curve.precision[-1]
    values["lift"] = curve.precision / (base_rate or 1)
    shown = _select_cutoffs(curve, results.final_model.cutoff)
    return {name: format_numbers(column[shown]) for name, column in values.items()}


def _select_cutoffs(curve: Curve, final_cutoff: float | None) -> Ints:
    """Return the positions of the cut-offs to list.

    Of very many, these are an even spread of all of them and of those at a positive row, with the
    final model's and the last.
    """
    positions = np.arange(len(curve.cutoffs))
    if len(positions) <= 2 * _MOST_CUTOFFS:
        return positions
    selected = [np.flatnonzero(curve.cutoffs == final_cutoff), positions[-1:]]
    for candidates in (positions, np.flatnonzero(curve.hits)):
        step = max(1, math.ceil(len(candidates) / _MOST_CUTOFFS))
        selected.append(candidates[::step])
    return np.unique(np.concatenate(selected))
