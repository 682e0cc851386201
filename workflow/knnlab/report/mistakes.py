"""The most confident or the largest mistakes with their neighbours, as the page shows them."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.features.terms import find_shared_terms
from knnlab.records.testing import ExplainedPrediction, VoteShare
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.report.warping import WarpingDrawing, draw_warping
from knnlab.schema.prose import EXCERPT

_MOST_NEIGHBOURS = 7
_MOST_NEIGHBOURS_WITH_CONTENT = 5  # An excerpt or an image takes more room.
_THUMBNAIL_PIXELS = 64
_ROWS_FOR_PIXEL_RANGE = 500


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
    """Return a card for each of the mistakes that `predict` explained."""
    if not results.test:
        return []
    maker = _CardMaker(results)
    return [maker.make_card(mistake) for mistake in results.predict_result.mistakes]


class _CardMaker:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._picture = None if results.schema.is_sparse else results.schema.picture

    def make_card(self, mistake: ExplainedPrediction) -> MistakeCard:
        results = self._results
        predictions = results.predictions
        row = int(predictions.row[mistake.position])
        y_pred = predictions.y_pred[[mistake.position]]
        probability = None
        if results.task == "multilabel":
            predicted_label = ";".join(results.classes[label] for label in y_pred.nonzero()[1])
        else:
            predicted_label = results.target.describe_label(y_pred[0])
        if results.task == "classification":
            probability = float(predictions.probabilities[mistake.position, y_pred[0]])
        has_content = self._picture or results.is_text or results.schema.n_channels
        n_shown = _MOST_NEIGHBOURS_WITH_CONTENT if has_content else _MOST_NEIGHBOURS
        return MistakeCard(
            row=self._show_row(row),
            split=int(predictions.split[mistake.position]) + 1,
            true_label=results.target.describe_label(results.rows.labels[row]),
            predicted_label=predicted_label or "(none)",
            probability=probability,
            neighbours=[self._show_neighbour(vote, row) for vote in mistake.neighbours[:n_shown]],
            others=mistake.neighbours[n_shown:],
            warping=self._show_warping(row, int(predictions.split[mistake.position])),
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
        return ShownRow(number, identifiers, excerpt, self._make_thumbnail(row))

    def _show_neighbour(self, vote: VoteShare, mistaken_row: int) -> ShownNeighbour:
        results = self._results
        terms: list[str] | None = [] if results.final_model.first.distance.terms else None
        if vote.row is None:
            row = ShownRow(fill("{n:,} tied rows", n=vote.n_rows), [])
        else:
            row = self._show_row(vote.row)
            if results.final_model.first.distance.terms:
                counts = results.data.features
                vocabulary = results.schema.terms
                terms = find_shared_terms(
                    counts[[mistaken_row]], counts[[vote.row]], self._term_weights, vocabulary
                )
        label = results.target.describe_label(vote.label)
        return ShownNeighbour(row, label, vote.distance, vote.share, terms)

    @cached_property
    def _term_weights(self) -> Floats:
        return self._results.load_term_weights(self._results.final_model.first.distance)

    @cached_property
    def _pixel_range(self) -> tuple[float, float]:
        """The values to show as black and as white, from a sample of the images."""
        images = self._results.data.features
        sample = images[:: max(1, len(images) // _ROWS_FOR_PIXEL_RANGE)]
        return float(np.nanmin(sample)), float(np.nanmax(sample))

    def _make_thumbnail(self, row: int) -> str | None:
        """Return a row's image as a PNG in base 64, or None unless the rows are images."""
        picture = self._picture
        if picture is None:
            return None
        from PIL import Image

        black, white = self._pixel_range
        values = np.nan_to_num(self._results.data.features[row].astype(float), nan=black)
        shades = ((values - black) * 255 / (white - black or 1)).clip(0, 255).round()
        shape = (picture.height, picture.width, picture.channels)
        pixels = shades.astype(np.uint8).reshape(shape, order="F" if picture.by_columns else "C")
        image = Image.fromarray(pixels if picture.channels == 3 else pixels[..., 0])
        image.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        content = io.BytesIO()
        image.save(content, "PNG")
        return base64.b64encode(content.getvalue()).decode()
