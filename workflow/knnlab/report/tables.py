"""The tables' files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Ints, Numbers
from knnlab.evaluation.scoring import score_tables
from knnlab.methods.candidates import MODEL_KEYS
from knnlab.methods.selection import ScoringOptions
from knnlab.model_selection.nested import FoldScores
from knnlab.model_selection.stored_splits import StoredSplits as Folds
from knnlab.report import latex
from knnlab.report.comparison import Comparison
from knnlab.report.csv_text import Columns, cells, coded, numbers, render
from knnlab.report.predictions import new_predictions, predictions, with_identifiers
from knnlab.report.results import Results
from knnlab.store import arrays
from knnlab.targets.target import Votes

_MOST_CUTOFFS = 10_000


def _place(results: Results, rows: list[Ints]) -> Columns:
    """`split` and `row`, for some rows of each split."""
    split = np.repeat(np.arange(len(rows)) + 1, [len(some) for some in rows])
    return {"split": numbers(split), "row": numbers(results.rows.numbers[np.concatenate(rows)])}


def _cv(results: Results) -> Columns:
    usable, splits = results.usable, len(results.parts)
    mean, se = results.sweep
    return {
        "split": numbers(np.repeat(np.arange(splits) + 1, len(usable))),
        **{
            key: cells(results.candidates[i].to_keys()[key] for i in usable) * splits
            for key in MODEL_KEYS
        },
        "mean": numbers(mean[:, usable].ravel()),
        "se": numbers(se[:, usable].ravel()),
    }


def _cv_folds(results: Results) -> Columns:
    inner = arrays.load(results.inputs["folds"], Folds).to_splits()
    split, repeat = np.divmod(inner.repeat_of_split, len(inner.repeats) // len(results.parts))
    return {
        "split": numbers(split + 1),
        "repeat": numbers(repeat + 1),
        "fold": numbers(np.concatenate([np.arange(len(draw)) + 1 for draw in inner.repeats])),
        "rows": numbers(np.concatenate([draw.test_sizes for draw in inner.repeats])),
        "score": numbers(arrays.load(results.inputs["select"], FoldScores).scores),
    }


def _splits(results: Results) -> Columns:
    count, splits = len(results.rows.labels), len(results.parts)
    roles = np.zeros((splits, count), dtype=np.int8)
    for part in results.parts:
        roles[part.number, part.train], roles[part.number, part.test] = 1, 2
    folds: Ints = np.zeros((splits, 1, count), dtype=np.int32)
    if "folds" in results.inputs:
        folds = arrays.load(results.inputs["folds"], Folds).folds.reshape(splits, -1, count).clip(0)
    columns = _place(results, [np.arange(count)] * splits) | {
        "role": coded(roles.ravel(), ["unused", "train", "test"])
    }
    for repeat in range(folds.shape[1]):
        name = f"fold_{repeat + 1}" if repeat else "fold"
        columns[name] = coded(folds[:, repeat].ravel(), [None, *range(1, folds.max() + 1)])
    if results.handicaps.get("label_noise"):
        true = results.rows.labels
        flips = [
            np.where(part.get_labels(true) == true, -1, part.get_labels(true))
            for part in results.parts
        ]
        columns["flipped_to"] = coded(np.concatenate(flips), [*results.classes, None])
    return columns


def _identifiers(results: Results, rows: Ints) -> dict[str, list[str]]:
    listed = rows.tolist()
    return {name: [texts[row] for row in listed] for name, texts in results.identifiers.items()}


def _whose(results: Results, places: Ints) -> tuple[Columns, dict[str, list[str]]]:
    """The split and row of the outcomes at those places, and their identifiers."""
    own, rows = results.outcomes, results.outcomes.row[places]
    place = {"split": numbers(own.split[places] + 1), "row": numbers(results.rows.numbers[rows])}
    return place, _identifiers(results, rows)


def _predictions(results: Results) -> Iterator[bytes]:
    own = results.outcomes
    votes = Votes(own.probabilities, own.y_pred, own.tied)
    return predictions(
        *_whose(results, np.arange(len(own.row))), votes, results.classes, own.y_true
    )


def _mistakes(results: Results) -> Columns:
    own, wrong = results.outcomes, results.outcomes.mistakes
    answers = {
        name: coded(y[wrong], results.classes)
        for name, y in (("actual", own.y_true), ("predicted", own.y_pred))
    }
    answers["probability"] = numbers(own.confidence[wrong])
    return with_identifiers(*_whose(results, wrong), answers)


def _suspects(results: Results) -> Columns:
    own = results.suspects
    about = {name: coded(vars(own)[name], results.classes) for name in ("label", "suggested")}
    place, about["share"] = {"row": numbers(results.rows.numbers[own.row])}, numbers(own.share)
    return with_identifiers(place, _identifiers(results, own.row), about)


def _importance(results: Results) -> Columns:
    order = np.argsort(-results.importance[0], kind="stable")
    figures = zip(("importance", "low", "high"), results.importance[:, order], strict=True)
    return {"feature": coded(order, results.schema.column_names)} | {
        name: numbers(own) for name, own in figures
    }


def _cutoffs(results: Results) -> Columns:
    """Of very many, an even spread of the positives' and of all, with the kept model's."""
    curve = results.out_of_fold
    shown, (tp, fn, fp, tn) = np.arange(len(curve.levels)), curve.table.astype(np.int64)
    if len(shown) > 2 * _MOST_CUTOFFS:
        chosen = np.flatnonzero(curve.cutoffs == results.choice.cutoff)
        spreads = (
            own[:: -(-len(own) // _MOST_CUTOFFS)]
            for own in (shown, np.flatnonzero(curve.hits))
            if len(own)
        )
        shown = np.unique(np.concatenate([*spreads, chosen, shown[-1:]]))
    columns: dict[str, Numbers] = {
        "cutoff": curve.cutoffs,
        "flagged": tp + fp,
        **{
            "true_positives": tp,
            "false_positives": fp,
            "false_negatives": fn,
            "true_negatives": tn,
        },
        **{
            name: score_tables(name, curve.table, ScoringOptions())
            for name in ("sensitivity", "specificity", "precision")
        },
        "lift": curve.precision / (curve.precision[-1] or 1),
    }
    return {name: numbers(own[shown]) for name, own in columns.items()}


def write_comparison(comparison: Comparison, out: Path) -> None:
    (out / "ablation.csv").write_bytes(render(comparison.columns()))
    (out / "ablation.tex").write_bytes(latex.render(comparison))


def write_all(results: Results, out: Path) -> None:
    def write(name: str, table: Columns | Iterator[bytes]) -> None:
        with (out / name).open("wb") as file:
            file.writelines([render(table)] if isinstance(table, dict) else table)

    write("splits.csv", _splits(results))
    if results.cv:
        write("cv.csv", _cv(results))
        write("cv_folds.csv", _cv_folds(results))
        write("suspects.csv", _suspects(results))
    if results.cv and results.positive is not None:
        write("cutoffs.csv", _cutoffs(results))
    if results.learnt:
        write("importance.csv", _importance(results))
    if results.test:
        write("predictions.csv", _predictions(results))
        write("mistakes.csv", _mistakes(results))
    if (removed := results.removed) is not None:
        labels = results.removed_labels
        write("removed.csv", _place(results, removed) | {"class": coded(labels, results.classes)})
    if "apply" in results.inputs:
        votes = arrays.load(results.inputs["apply"], Votes)
        identifiers = results.inputs["new_rows"].json("identifiers.json")
        write("new_predictions.csv", new_predictions(votes, results.classes, identifiers))
    if results.comparison:
        write_comparison(results.comparison, out)
