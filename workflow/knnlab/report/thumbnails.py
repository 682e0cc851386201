"""Small drawings of rows that are images or time series."""

import base64
import io
from functools import cached_property

import numpy as np

from knnlab.arrays.series import get_points
from knnlab.arrays.types import Matrix, Numbers, is_sparse
from knnlab.schema.columns import Schema

_THUMBNAIL_PIXELS = 64
_ROWS_FOR_PIXEL_RANGE = 500
_MOST_POINTS = 200
# A series' drawing in its own units, which the templates' viewBox repeats.
_WIDTH = 200
_HEIGHT = 99


class Thumbnails:
    """Draws any row like those of `features`, which are as the `schema` reads them."""

    def __init__(self, schema: Schema, features: Matrix | None) -> None:
        self._features = features
        self._n_channels = schema.n_channels
        self._picture = None if features is None or is_sparse(features) else schema.picture

    @property
    def draws_images(self) -> bool:
        """Whether the rows are images."""
        return self._picture is not None

    @cached_property
    def _pixel_range(self) -> tuple[float, float]:
        """The values to show as black and as white, from a sample of the images."""
        assert self._features is not None
        sample = self._features[:: max(1, len(self._features) // _ROWS_FOR_PIXEL_RANGE)]
        return float(np.nanmin(sample)), float(np.nanmax(sample))

    def shade(self, rows: Numbers) -> Numbers:
        """Return rows of pixels as bytes (rows, height, width, channels)."""
        picture = self._picture
        assert picture
        black, white = self._pixel_range
        values = np.nan_to_num(rows.astype(float), nan=black)
        shades = ((values - black) * 255 / (white - black or 1)).clip(0, 255).round()
        shape = (len(rows), picture.height, picture.width, picture.channels)
        images = shades.astype(np.uint8).reshape(shape, order="F" if picture.by_columns else "C")
        return np.asarray(images)

    def draw_image(self, row: Numbers) -> str:
        """Return a row of pixels as a PNG in base 64."""
        from PIL import Image

        (pixels,) = self.shade(row[None])
        image = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0])
        image.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        content = io.BytesIO()
        image.save(content, "PNG")
        return base64.b64encode(content.getvalue()).decode()

    def draw_series(self, row: Numbers) -> str:
        """Return an SVG path of a series' first channel, scaled to fill the drawing."""
        values = get_points(row, self._n_channels)[:, 0].astype(float)
        positions = np.linspace(0, len(values) - 1, min(_MOST_POINTS, len(values))).round()
        depths = (values.max() - values[positions.astype(int)]) / (np.ptp(values) or 1)
        points = zip(np.linspace(0, _WIDTH, len(depths)), _HEIGHT * depths, strict=True)
        return "M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
