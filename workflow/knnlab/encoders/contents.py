"""The documents and images to encode."""

import hashlib
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps

from knnlab.arrays.types import Numbers, is_sparse
from knnlab.errors import KnnlabError
from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.readers.memory import unwrap_rows
from knnlab.io.readers.pictures import convert_to_rgb, open_in_colour, scale_to_bytes
from knnlab.io.table import Picture
from knnlab.records.encoding import ContentKind
from knnlab.text.phrases import make_printable

_CHANNEL_COUNTS = (1, 3, 4)  # Grey, RGB and RGBA.


@dataclass(frozen=True)
class Contents:
    """A sequence of documents or of images, which are loaded only if they have to be encoded.

    `digests` has the SHA-256 of each, which is its key in the cache. `load(position)` returns a
    document's text, or an RGB image at its full size.
    """

    kind: ContentKind
    digests: list[bytes]
    load: Callable[[int], Any]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def list_documents(documents: Sequence[str]) -> Contents:
    """Return the contents of these documents."""
    digests = [_digest(document.encode(errors="surrogatepass")) for document in documents]
    return Contents("text", digests, documents.__getitem__)


def list_image_files(names: Sequence[str], openers: Sequence[Callable[[], IO[bytes]]]) -> Contents:
    """Return the contents of the image files that the `openers` open. Errors use their `names`."""

    def read(position: int) -> bytes:
        try:
            with openers[position]() as file:
                return file.read()
        except OSError as error:
            name = make_printable(names[position])
            raise KnnlabError(f"The image {name} cannot be opened: {error.strerror}.") from None

    digests = [_digest(read(position)) for position in range(len(names))]

    def load(position: int) -> Image.Image:
        content = read(position)
        if _digest(content) != digests[position]:  # Its vector would get the wrong key.
            name = make_printable(names[position])
            raise KnnlabError(f"The image {name} changed while it was being encoded. Run again.")
        return open_in_colour(io.BytesIO(content), names[position])

    return Contents("images", digests, load)


def list_pixel_rows(rows: Numbers, picture: Picture) -> Contents:
    """Return the contents of images that are the rows of a matrix."""
    shape = (picture.height, picture.width, picture.channels)
    return list_images(
        [row.reshape(shape, order="F" if picture.by_columns else "C") for row in rows]
    )


def find_images(rows: Any) -> list[Any] | None:
    """Return a caller's rows as a list if they are images, and otherwise None.

    An image is a file's path, a Pillow image or an array of pixels. A data frame may hold them in
    its only column. Strings are paths if most of them end as an image file's name does.
    """
    if hasattr(rows, "columns"):
        table = unwrap_rows(rows)
        return find_images(table.iloc[:, 0]) if table.shape[1] == 1 else None
    if isinstance(rows, str | dict) or is_sparse(rows) or not hasattr(rows, "__len__"):
        return None
    if getattr(rows, "ndim", 0) == 3 and rows.shape[2] in _CHANNEL_COUNTS:
        raise KnnlabError(
            f"An array of the shape {tuple(rows.shape)} is a single image, but the rows must be "
            "several. Put a single image in a list."
        )
    first = next(iter(rows), None)
    if isinstance(first, str):
        n_paths = sum(get_ending(str(row)) in IMAGE_ENDINGS for row in rows)
        return list(rows) if 2 * n_paths > len(rows) else None
    is_image = isinstance(first, Image.Image | os.PathLike) or getattr(first, "ndim", 0) in (2, 3)
    return list(rows) if is_image else None


def list_images(images: Sequence[Any]) -> Contents:
    """Return the contents of image files' paths, or else of Pillow images and arrays of pixels."""
    if all(isinstance(image, str | os.PathLike) for image in images):
        paths = list(map(Path, images))
        return list_image_files(list(map(str, paths)), [partial(io.FileIO, path) for path in paths])

    def load(position: int) -> Image.Image:
        image = images[position]
        if isinstance(image, Image.Image):  # It is turned upright, as its file would be.
            return convert_to_rgb(ImageOps.exif_transpose(image))
        return convert_to_rgb(_make_image(image))

    digests = []
    for position in range(len(images)):
        image = load(position)
        digests.append(_digest(repr(image.size).encode() + image.tobytes()))
    return Contents("images", digests, load)


def _make_image(values: Any) -> Image.Image:
    """Return the image of an array (height, width) or (height, width, channels)."""
    pixels = np.asarray(values)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))
    if not (is_image and pixels.size and pixels.dtype.kind in "biuf"):
        raise KnnlabError(
            f"An image has the shape {pixels.shape}, but must be numbers of the shape (height, "
            "width) or (height, width, 3). Give all the images as arrays, or all as paths."
        )
    return Image.fromarray(scale_to_bytes(pixels))
