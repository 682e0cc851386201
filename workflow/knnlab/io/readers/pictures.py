"""Picture files as rows of pixels."""

import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import ExifTags, Image, ImageOps

from knnlab.arrays.types import Numbers
from knnlab.io.readers.matrices import matrix_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Picture, Table
from knnlab.limits import MOST_PIXELS, check_limit

_LARGEST_KEPT, _SMALL = 128, 32
_FORMATS = ["PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP"]
Size = tuple[int, int]  # Width and height.
_DEEP = 257  # 65,535 over 255.


@contextmanager
def _opened(name: str, request: Request) -> Iterator[Image.Image]:
    problem = f"it is over the limit of {MOST_PIXELS:,} pixels. Shrink it."
    try:
        with Image.open(os.path.join(request.path, name), formats=_FORMATS) as image:
            if image.width * image.height <= MOST_PIXELS:
                yield image
                return
    except Image.DecompressionBombError:
        pass
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        problem = f"it is damaged, or is not a picture ({error}). Replace or remove it."
    raise replace(request, path=request.path / name).error(problem)


def _opaque(image: Image.Image) -> Image.Image:
    """On white, or on black where the drawing itself is nearly white."""
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    grey, cover = (np.asarray(own, np.float32) for own in image.convert("LA").split())
    ground = "black" if (grey * cover).sum() > 230 * cover.sum() else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image)


def _resized(pixels: Numbers, size: Size) -> Numbers:
    if pixels.shape[1::-1] == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))


def _pixels(name: str, request: Request, wanted: Size | None, colour: bool) -> tuple[Size, Numbers]:
    """Its upright size, and its pixels: floats if it has over 8 bits. Unless a size is `wanted`, a
    small picture keeps its own.
    """
    with _opened(name, request) as image:
        own = image.size
        size = wanted or ((_SMALL, _SMALL) if max(own) > _LARGEST_KEPT else None)
        if size:
            image.draft(None, (4 * max(size),) * 2)  # A JPEG decodes far quicker at a lower scale.
        if (turn := image.getexif().get(ExifTags.Base.Orientation, 1)) != 1:
            image = ImageOps.exif_transpose(image)
        if turn in (5, 6, 7, 8):
            own = own[1], own[0]
        if image.mode.startswith(("I", "F")):
            pixels = np.asarray(image, np.float32)
        else:
            pixels = np.asarray(_opaque(image).convert("RGB" if colour else "L"))
    return (own, _resized(pixels, size)) if size else (pixels.shape[1::-1], pixels)


def _row(pixels: Numbers, form: Picture) -> Numbers:
    pixels = _resized(pixels, (form.width, form.height))
    if (pixels.dtype == np.float32) != form.is_deep:
        pixels = pixels.astype(np.float32) * (_DEEP if form.is_deep else 1 / _DEEP)
    return (pixels.repeat(form.channels) if pixels.ndim == 2 else pixels).ravel()


def read(names: list[str], request: Request) -> Table:
    """Later folders are brought to the form of the first."""
    form, notes = request.hints.picture, []
    channels, wanted = form.channels if form else 3 if request.colour else 1, None
    if given := (form.width, form.height) if form else request.image_size:
        wanted = given[0], given[1]
        check_limit(
            "features", given[0] * given[1] * channels, f"{request.path} at that data.image_size"
        )
    # Threads gain only where decoding outweighs Python's own work.
    first = request.path / names[0]
    is_large = first.is_file() and first.stat().st_size > 20_000
    with ThreadPoolExecutor(request.threads) as pool, warnings.catch_warnings(action="ignore"):
        work = partial(_pixels, request=request, wanted=wanted, colour=channels == 3)
        sizes, pictures = zip(*(pool.map if is_large else map)(work, names), strict=True)
    if not form:
        width, height = (
            pictures[0].shape[1::-1] if wanted or len(set(sizes)) == 1 else (_SMALL, _SMALL)
        )
        form = Picture(height, width, channels, any(own.dtype == np.float32 for own in pictures))
    if set(sizes) != {(form.width, form.height)} and not request.image_size:
        hint = "" if request.hints.picture else " (data.image_size sets another size)"
        notes.append(f"resized the pictures to {form.width} x {form.height} pixels{hint}")
    rows = np.array([_row(own, form) for own in pictures])
    table = matrix_table(str(request.path), rows)
    columns = [own.named(f"pixel_{number}") for number, own in enumerate(table.columns, 1)]
    return replace(table, columns=columns, has_header=True, picture=form, notes=notes)
