"""Mistakes of each kind with their neighbours, as the page shows them without a script."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.features.terms import find_shared_terms
from knnlab.records.testing import VoteShare
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.report.thumbnails import Thumbnails
from knnlab.report.warping import WarpingDrawing, draw_warping
from knnlab.schema.prose import EXCERPT

_MOST_CARDS = 10
_MOST_NEIGHBOURS = 7
_MOST_NEIGHBOURS_WITH_CONTENT = 5  # An excerpt or an image takes more room.


@dataclass(frozen=True)
class ShownRow:
    """A row's `number` and `identifiers`, with a document's `excerpt` or an `image` in base 64."""

    number: str
    identifiers: list[str]
    excerpt: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class ShownNeighbour:
    """A neighbour, its `share` of the vote, and any `terms` that it shares with the mistake."""

    row: ShownRow
    label: str
    distance: float
    share: float
    terms: list[str] | None


@dataclass(frozen=True)
class ShownWarping:
    """The `drawing` of a series over its nearest neighbour, which has that `row` and `label`."""

    drawing: WarpingDrawing
    row: ShownRow
    label: str


@dataclass(frozen=True)
class MistakeCard:
    """A wrong prediction, with the first of its `neighbours` and the votes of the `others`."""

    row: ShownRow
    split: int
    true_label: str
    predicted_label: str
    probability: float | None  # Of the predicted class, if the labels are classes.
    neighbours: list[ShownNeighbour]
    others: list[VoteShare]
    warping: ShownWarping | None


def make_mistake_cards(results: Results) -> list[MistakeCard]:
    """Return a card for the gravest mistake of each kind in turn, and at most one for a row."""
    if not results.test:
        return []
    maker = _CardMaker(results)
    predictions = results.predictions
    n_mistakes = min(len(predictions.mistakes), _MOST_CARDS * predictions.n_repeats)
    n_mistakes = min(n_mistakes, int(results.vote_shares.query[-1]) + 1)
    positions = predictions.order_for_review()[:n_mistakes]
    neighbours = list(results.vote_shares.iter_queries(len(positions)))
    _, first_of_row = np.unique(predictions.row[positions], return_index=True)
    shown = np.sort(first_of_row)[:_MOST_CARDS]
    return [maker.make_card(int(positions[i]), neighbours[i]) for i in shown]


class _CardMaker:
    def __init__(self, results: Results) -> None:
        self._results = results
        features = results.data.features if results.schema.picture else None
        self._thumbnails = Thumbnails(results.schema, features)

    def make_card(self, position: int, neighbours: list[VoteShare]) -> MistakeCard:
        results = self._results
        predictions = results.predictions
        row = int(predictions.row[position])
        y_pred = predictions.y_pred[[position]]
        probability = None
        if results.task == "multilabel":
            predicted_label = ";".join(results.classes[label] for label in y_pred.nonzero()[1])
        else:
            predicted_label = results.target.describe_label(y_pred[0])
        if results.task == "classification":
            probability = float(predictions.probabilities[position, y_pred[0]])
        has_content = self._thumbnails.draws_images or results.is_text or results.schema.n_channels
        n_shown = _MOST_NEIGHBOURS_WITH_CONTENT if has_content else _MOST_NEIGHBOURS
        return MistakeCard(
            row=self._show_row(row),
            split=int(predictions.split[position]) + 1,
            true_label=results.target.describe_label(results.rows.labels[row]),
            predicted_label=predicted_label or fill("(none)"),
            probability=probability,
            neighbours=[self._show_neighbour(vote, row) for vote in neighbours[:n_shown]],
            others=neighbours[n_shown:],
            warping=self._show_warping(row, int(predictions.split[position])),
        )

    def _show_warping(self, row: int, split_number: int) -> ShownWarping | None:
        results = self._results
        if not results.schema.n_channels:
            return None
        drawing = draw_warping(results, row, split_number)
        labels = results.splits[split_number].get_labels(results.rows.labels)
        label = results.target.describe_label(labels[drawing.neighbour])
        return ShownWarping(drawing, self._show_row(drawing.neighbour), label)

    def _show_row(self, row: int) -> ShownRow:
        results = self._results
        number = str(results.rows.numbers[row])
        cells = {name: column[row] for name, column in results.identifiers.items()}
        excerpt = cells.pop(EXCERPT) if results.is_text else None
        identifiers = [cell for cell in cells.values() if cell and cell != number]
        if not self._thumbnails.draws_images:
            return ShownRow(number, identifiers, excerpt)
        image = self._thumbnails.draw_image(results.data.features[row])
        return ShownRow(number, identifiers, excerpt, image)

    def _show_neighbour(self, vote: VoteShare, mistaken_row: int) -> ShownNeighbour:
        results = self._results
        terms: list[str] | None = [] if results.final_model.first.distance.terms else None
        if vote.row is None:
            row = ShownRow(fill("{n:,} more", n=vote.n_rows), [])
        else:
            row = self._show_row(vote.row)
            if results.final_model.first.distance.terms:
                counts = results.data.features
                vocabulary = results.schema.terms
                terms = find_shared_terms(
                    counts[[mistaken_row]], counts[[vote.row]], self._term_weights, vocabulary
                )
        label = "" if math.isnan(vote.label) else results.target.describe_label(vote.label)
        return ShownNeighbour(row, label, vote.distance, vote.share, terms)

    @cached_property
    def _term_weights(self) -> Floats:
        return self._results.load_term_weights(self._results.final_model.first.distance)
