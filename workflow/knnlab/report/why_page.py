"""The page that `knnlab predict -o why.html` writes, with each new row beside its neighbours."""

from dataclasses import dataclass

from knnlab.features.row_details import RowDetails
from knnlab.finding import Finding
from knnlab.report.explanations import Explanation, PredictedRows
from knnlab.report.page import render_template
from knnlab.report.thumbnails import Thumbnails

_MOST_ROWS = 500
_MOST_VALUES = 40
_MOST_DRAWN_NEIGHBOURS = 5


@dataclass(frozen=True)
class _Drawing:
    """A row's PNG in base 64 or its SVG path, above a `label` and any `share` of the vote."""

    content: str
    label: str | None = None
    share: float | None = None


def render_why_page(predicted: PredictedRows, findings: list[Finding], threads: int) -> str:
    """Return the page, which is one file that needs no network."""
    training = predicted.model.training_rows
    thumbnails = Thumbnails(training.schema, training.features)

    def draw(details: RowDetails, row: int) -> str:
        assert details.features is not None
        draw_row = thumbnails.draw_image if thumbnails.draws_images else thumbnails.draw_series
        return draw_row(details.features[row])

    def draw_strip(explanation: Explanation) -> list[_Drawing]:
        if not (thumbnails.draws_images or training.schema.n_channels):
            return []
        drawings = [_Drawing(draw(predicted.details, explanation.row))]
        for neighbour in explanation.neighbours[:_MOST_DRAWN_NEIGHBOURS]:
            if neighbour.row is not None:
                label = predicted.model.fitted.target.describe_label(neighbour.label)
                drawings.append(_Drawing(draw(training, neighbour.row), label, neighbour.share))
        return drawings

    explanations = predicted.explain(_MOST_ROWS, _MOST_VALUES, threads)
    return render_template(
        "why.html",
        label=training.schema.label,
        n_rows=len(predicted.details.numbers),
        n_features=len(training.value_names),
        most_values=_MOST_VALUES,
        is_ensemble=len(predicted.model.fitted.members) > 1,
        findings=findings,
        cards=[(explanation, draw_strip(explanation)) for explanation in explanations],
        draws_images=thumbnails.draws_images,
    )
