"""New rows beside their neighbours, in words and tables that the terminal and a page can show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from knnlab.arrays.types import Bools, Matrix, to_dense
from knnlab.features.row_details import RowDetails
from knnlab.features.terms import find_shared_terms
from knnlab.model import SavedModel
from knnlab.records.testing import VoteShare
from knnlab.report.predictions import NEIGHBOUR_TITLES
from knnlab.report.sentences import fill, fill_plural
from knnlab.report.text_table import ColumnHeader, TextTable
from knnlab.targets.target import Votes
from knnlab.text.phrases import format_list, shorten
from knnlab.uncertainty.assessment import Assessment

_ESTIMATES: dict[str | None, str] = {
    "mean": "the weighted mean",
    "median": "the weighted median",
    "linear": "a plane fitted with these weights",
}
_MOST_CLASSES_NAMED = 10


@dataclass(frozen=True)
class Explanation:
    """The new row at the position `row`, with a `heading` and `remarks` on its prediction.

    The `table` has a line for each of the `neighbours`, after one for the row's own values if it
    has any.
    """

    row: int
    heading: str
    remarks: str
    neighbours: list[VoteShare]
    table: TextTable


@dataclass(frozen=True)
class PredictedRows:
    """New rows as the `model` searches for them (`queries`), and as a person reads them."""

    model: SavedModel
    queries: Matrix
    details: RowDetails
    votes: Votes
    assessment: Assessment | None

    def explain(self, most_rows: int, most_values: int, threads: int) -> Iterator[Explanation]:
        """Yield the first rows' explanations, each with up to `most_values` features."""
        training = self.model.training_rows
        label_title, share_title = NEIGHBOUR_TITLES[self.model.task]
        columns = [
            ColumnHeader(fill("training row")),
            ColumnHeader(label_title.lower(), is_text=True),
        ]
        columns += [ColumnHeader(fill("distance")), ColumnHeader(share_title.lower())]
        if self.model.schema.terms:
            columns.append(ColumnHeader(fill("shared terms"), is_text=True))
        columns += [ColumnHeader(name, is_text=True) for name in training.identifiers]
        n_before_values = len(columns)
        columns += map(ColumnHeader, training.value_names[:most_values])

        explanations = self.model.explain_encoded(self.queries[:most_rows], threads)
        for row, neighbours in enumerate(explanations):
            lines = [self._list_cells(row, neighbour, most_values) for neighbour in neighbours]
            row_values = self.details.format_values(row, most_values)
            if row_values:
                lines.insert(0, [fill("this row"), *[""] * (n_before_values - 1), *row_values])
            lines = [line + [""] * (len(columns) - len(line)) for line in lines]
            heading = self._write_heading(row)
            yield Explanation(
                row, heading, self._write_remarks(row), neighbours, TextTable(columns, lines)
            )

    def _list_cells(self, row: int, neighbour: VoteShare, most_values: int) -> list[str]:
        model = self.model
        is_mixed = math.isnan(neighbour.label)
        label = "" if is_mixed else model.fitted.target.describe_label(neighbour.label)
        share = f"{neighbour.share:.4f}"
        if neighbour.row is None:
            return [fill("{n:,} more", n=neighbour.n_rows), label, "", share]
        training = model.training_rows
        cells = [str(training.numbers[neighbour.row]), label, f"{neighbour.distance:.6g}", share]
        if model.schema.terms:
            term_weights = model.fitted.members[0].preprocessor.scaler.scale
            counts = self.queries[[row]], model.fitted.rows[[neighbour.row]]
            cells.append(", ".join(find_shared_terms(*counts, term_weights, model.schema.terms)))
        cells += training.get_identifiers(neighbour.row).values()
        return cells + training.format_values(neighbour.row, most_values)

    @cached_property
    def _is_rejected(self) -> Bools | None:
        return self.model.find_rejected(self.assessment) if self.assessment else None

    def _write_heading(self, row: int) -> str:
        identifiers = self.details.get_identifiers(row).items()
        names = "".join(f", {shorten(name)} {shorten(cell)}" for name, cell in identifiers)
        prediction = self._describe_prediction(row)
        if self._is_rejected is not None and self._is_rejected[row]:
            prediction = fill("rejected; otherwise {prediction}", prediction=prediction)
        return fill("Row {n}{names}: {prediction}", n=row + 1, names=names, prediction=prediction)

    def _describe_prediction(self, row: int) -> str:
        model = self.model
        votes = self.votes
        if model.task == "regression":
            number = model.fitted.target.describe_label(votes.y_pred[row])
            estimates = {member.vote.estimate for member in model.fitted.selected.members}
            return f"{number} ({' and '.join(sorted(_ESTIMATES[name] for name in estimates))})"
        tied = ", tied" if votes.tied[row] else ""
        if model.task == "classification":
            label = votes.y_pred[row]
            share = votes.probabilities[row, label]
            return f"{shorten(model.classes[label], 80)} ({share:.1%} of the vote{tied})"
        (shares,) = to_dense(votes.probabilities[[row]])
        (is_predicted,) = to_dense(votes.y_pred[[row]])
        labels = [
            f"{shorten(model.classes[label], 80)} ({shares[label]:.1%} of the vote)"
            for label in is_predicted.nonzero()[0]
        ]
        return (", ".join(labels) or "no label") + tied

    def _write_remarks(self, row: int) -> str:
        """Return sentences on the row's novelty, and on any set or interval."""
        assessment = self.assessment
        if assessment is None:
            return ""
        sentences = []
        if math.isinf(assessment.distance[row]):
            sentences.append(fill("None of its features is known."))
        elif not math.isnan(assessment.novelty[row]):
            template = "It is farther from the training rows than {novelty:.0%} of those are."
            sentences.append(fill(template, novelty=assessment.novelty[row]))
        if assessment.sets.shape[1]:
            classes = list(compress(self.model.classes, assessment.sets[row]))
            sentences.append(
                fill_plural(
                    "Its set has one class: {classes}.",
                    "Its set has {n:,} classes: {classes}.",
                    len(classes),
                    classes=format_list(classes, _MOST_CLASSES_NAMED),
                )
            )
        if assessment.bounds.shape[1]:
            low, high = assessment.bounds[row]
            sentences.append(fill("Its interval is {low:.6g} to {high:.6g}.", low=low, high=high))
        return " ".join(sentences)
