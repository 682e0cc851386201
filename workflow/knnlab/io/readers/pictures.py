"""Reading image files as rows of pixels."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import ExifTags, Image, ImageOps

from knnlab.arrays.types import Numbers
from knnlab.io.readers.matrices import split_matrix
from knnlab.io.readers.request import Request
from knnlab.io.table import Picture, Table
from knnlab.limits import MOST_PIXELS, check_limit

ImageSize = tuple[int, int]  # Width and height.

_FORMATS = ["PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP"]
_MAX_KEPT_SIDE = 128
_DEFAULT_SIZE = (32, 32)
_DRAFT_SCALE = 4  # A JPEG is decoded at no less than this multiple of the final size.
_RATIO_OF_16_TO_8_BITS = 257  # 65,535 over 255.
_NEARLY_WHITE = 230
_UPRIGHT = 1  # EXIF orientations.
_SIDEWAYS = (5, 6, 7, 8)
_MIN_BYTES_FOR_THREADS = 20_000  # They gain only where decoding outweighs Python's own work.


@dataclass(frozen=True)
class _DecodedImage:
    """An image's upright size in its file, and its pixels, which are floats if over 8 bits."""

    original_size: ImageSize
    pixels: Numbers  # (height, width), or (height, width, 3).


def read_images(names: list[str], request: Request) -> Table:
    """Read those files of a folder. Later folders are brought to the shape of the first."""
    shape = request.hints.picture
    channels = 3 if request.colour else 1
    size = None
    if shape:
        channels = shape.channels
        size = (shape.width, shape.height)
    elif request.image_size:
        size = (request.image_size[0], request.image_size[1])
    if size:
        where = f"{request.path} at that data.image_size"
        check_limit("features", size[0] * size[1] * channels, where)

    first_file = request.path / names[0]
    is_large = first_file.is_file() and first_file.stat().st_size > _MIN_BYTES_FOR_THREADS
    decode = partial(_decode, request=request, size=size, colour=channels == 3)
    with ThreadPoolExecutor(request.threads) as pool, warnings.catch_warnings(action="ignore"):
        images = list(pool.map(decode, names) if is_large else map(decode, names))
    original_sizes = {image.original_size for image in images}
    if not shape:
        has_one_size = size is not None or len(original_sizes) == 1
        width, height = _get_size(images[0].pixels) if has_one_size else _DEFAULT_SIZE
        is_deep = any(image.pixels.dtype == np.float32 for image in images)
        shape = Picture(height, width, channels, is_deep)

    notes = []
    if original_sizes != {(shape.width, shape.height)} and not request.image_size:
        note = f"resized the images to {shape.width} x {shape.height} pixels"
        notes.append(note if size else f"{note} (data.image_size sets another size)")
    rows = np.array([_flatten(image.pixels, shape) for image in images])
    columns = [column.named(f"pixel_{i}") for i, column in enumerate(split_matrix(rows), 1)]
    return Table(
        str(request.path), columns, has_header=True, is_matrix=True, picture=shape, notes=notes
    )


@contextmanager
def _open_image(name: str, request: Request) -> Iterator[Image.Image]:
    problem = f"it is over the limit of {MOST_PIXELS:,} pixels. Shrink it."
    try:
        with Image.open(os.path.join(request.path, name), formats=_FORMATS) as image:
            if image.width * image.height <= MOST_PIXELS:
                yield image
                return
    except Image.DecompressionBombError:
        pass
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        problem = f"it is damaged, or is not an image ({error}). Replace or remove it."
    raise replace(request, path=request.path / name).error(problem)


def _remove_transparency(image: Image.Image) -> Image.Image:
    """Put an image on white, or on black if the drawing itself is nearly white."""
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    grey, alpha = (np.asarray(band, np.float32) for band in image.convert("LA").split())
    ground = "black" if (grey * alpha).sum() > _NEARLY_WHITE * alpha.sum() else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image)


def _get_size(pixels: Numbers) -> ImageSize:
    return pixels.shape[1], pixels.shape[0]


def _resize(pixels: Numbers, size: ImageSize) -> Numbers:
    if _get_size(pixels) == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def _decode(name: str, request: Request, size: ImageSize | None, colour: bool) -> _DecodedImage:
    """Decode an image at that size. Without one, a small image keeps its own."""
    with _open_image(name, request) as image:
        width, height = image.size
        if size is None and max(width, height) > _MAX_KEPT_SIDE:
            size = _DEFAULT_SIZE
        if size:
            side = _DRAFT_SCALE * max(size)
            image.draft(None, (side, side))  # A JPEG decodes far quicker at a lower scale.
        orientation = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
        if orientation != _UPRIGHT:
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):
            pixels = np.asarray(image, np.float32)
        else:
            pixels = np.asarray(_remove_transparency(image).convert("RGB" if colour else "L"))
    if size is None:
        return _DecodedImage(_get_size(pixels), pixels)
    upright_size = (height, width) if orientation in _SIDEWAYS else (width, height)
    return _DecodedImage(upright_size, _resize(pixels, size))


def _flatten(pixels: Numbers, shape: Picture) -> Numbers:
    """Return an image as one row, with the size, depth and channels of `shape`."""
    pixels = _resize(pixels, (shape.width, shape.height))
    if (pixels.dtype == np.float32) != shape.is_deep:
        factor = _RATIO_OF_16_TO_8_BITS if shape.is_deep else 1 / _RATIO_OF_16_TO_8_BITS
        pixels = pixels.astype(np.float32) * factor
    return pixels.repeat(shape.channels) if pixels.ndim == 2 else pixels.ravel()
