"""The most confident mistakes with their voters, as the page shows them."""

import base64
import io

import numpy as np

from knnlab.features.terms import shared_terms
from knnlab.io.table import Picture
from knnlab.report.results import Results
from knnlab.schema.prose import EXCERPT
from knnlab.store.files import Json

_MOST_VOTERS, _MOST_CAPTIONED, _THUMBNAIL = 7, 5, 64


def _thumbnail(results: Results, form: Picture, row: int, low: float, high: float) -> str:
    """As a PNG in base 64, with those values as black and white."""
    from PIL import Image

    shape = (form.height, form.width, form.channels)
    values = np.nan_to_num(results.features.values[row].astype(float), nan=low)
    shades = ((values - low) * 255 / (high - low or 1)).clip(0, 255).round().astype(np.uint8)
    pixels = shades.reshape(shape, order="F" if form.by_columns else "C")
    image, content = Image.fromarray(pixels if form.channels == 3 else pixels[..., 0]), io.BytesIO()
    image.thumbnail((_THUMBNAIL, _THUMBNAIL))
    image.save(content, "PNG")
    return base64.b64encode(content.getvalue()).decode()


class _Cards:
    def __init__(self, results: Results) -> None:
        self._results, schema = results, results.schema
        self._picture = None if schema.is_sparse else schema.picture
        if self._picture:
            some = results.features.values[:: max(1, len(results.rows.labels) // 500)]
            self._range = float(np.nanmin(some)), float(np.nanmax(some))
        if schema.cuts:
            self._weights = results.first_preprocessor(results.selected.distance).scaler.scale

    def _looks(self, row: int) -> Json:
        results = self._results
        return {
            "row": results.rows.numbers[row],
            "names": [
                own[row]
                for name, own in results.identifiers.items()
                if (name != EXCERPT or not results.schema.cuts)
                and own[row] != str(results.rows.numbers[row])
            ],
            "text": results.identifiers[EXCERPT][row] if results.schema.cuts else None,
            "picture": _thumbnail(results, self._picture, row, *self._range)
            if self._picture
            else None,
        }

    def _voter(self, voter: Json, asked: int) -> Json:
        results, row = self._results, voter["row"]
        own: Json = {
            "row": f"{voter['n_rows']:,} tied rows",
            "names": [],
            "text": None,
            "picture": None,
        }
        own = own if row is None else self._looks(row)
        terms = []
        if results.schema.cuts and row is not None:
            counts = results.features.values
            terms = shared_terms(
                counts[[asked]], counts[[row]], self._weights, results.schema.terms
            )
        return voter | own | {"label": results.classes[voter["label"]], "terms": terms}

    def of(self, mistake: Json) -> Json:
        results, place, voters = self._results, mistake["position"], mistake["neighbours"]
        own = results.outcomes
        row, predicted = int(own.row[place]), own.y_pred[place]
        most = _MOST_CAPTIONED if self._picture or results.schema.cuts else _MOST_VOTERS
        return self._looks(row) | {
            "split": own.split[place] + 1,
            "actual": results.classes[own.y_true[place]],
            "predicted": results.classes[predicted],
            "probability": own.probabilities[place, predicted],
            "voters": [self._voter(voter, row) for voter in voters[:most]],
            "others": voters[most:],
        }


def cards(results: Results) -> list[Json]:
    mistakes = results.inputs["predict"].facts["mistakes"] if results.test else []
    return list(map(_Cards(results).of, mistakes)) if mistakes else []
