"""Picture files as rows of pixels."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from PIL import ExifTags, Image, ImageOps

from knnlab.common.limits import MOST_PIXELS, enforce
from knnlab.common.types import Numbers
from knnlab.data.readers.matrices import matrix_table
from knnlab.data.readers.request import Request
from knnlab.data.table import Picture, Table

_LARGEST_KEPT, _SMALL = 128, 32
_FORMATS = ["PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP"]
_DEEP = 257  # 65,535 over 255.


@contextmanager
def _opened(name: str, request: Request) -> Iterator[Image.Image]:
    own = replace(request, path=request.path / name)
    too_large = own.error(f"it is over the limit of {MOST_PIXELS:,} pixels. Shrink it.")
    try:
        with Image.open(own.path, formats=_FORMATS) as image:
            if image.width * image.height <= MOST_PIXELS:
                yield image
                return
    except Image.DecompressionBombError:
        pass
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise own.error(
            f"it is damaged, or is not a picture ({error}). Replace or remove it."
        ) from None
    raise too_large


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _look(name: str, request: Request) -> tuple[int, int, bool]:
    """Its upright height and width, and whether it has more than 8 bits."""
    with _opened(name, request) as image:
        is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return *image.size[:: 1 if is_turned else -1], _is_deep(image)  # type: ignore[return-value]


def _opaque(image: Image.Image) -> Image.Image:
    """On white, or on black where the drawing itself is nearly white."""
    if not image.has_transparency_data:
        return image
    image = image.convert("RGBA")
    grey, cover = (np.asarray(own, np.float32) for own in image.convert("LA").split())
    ground = "black" if (grey * cover).sum() > 230 * cover.sum() else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image)


def _pixels(name: str, request: Request, form: Picture) -> Numbers:
    size = form.width, form.height
    with _opened(name, request) as image:
        image.draft(None, (4 * max(size),) * 2)  # A JPEG decodes far quicker at a lower scale.
        image, is_deep = ImageOps.exif_transpose(image), _is_deep(image)
        if is_deep:
            image = Image.fromarray(np.asarray(image, np.float32))
        else:
            image = _opaque(image).convert("RGB" if form.channels == 3 else "L")
        values = np.asarray(
            image if image.size == size else image.resize(size, Image.Resampling.BILINEAR)
        )
    if is_deep != form.is_deep:
        values = values.astype(np.float32) * (_DEEP if form.is_deep else 1 / _DEEP)
    shape = (form.height, form.width, form.channels)
    return np.broadcast_to(values.reshape(*shape[:2], -1), shape).ravel()


def read(names: list[str], request: Request) -> Table:
    """Later folders are brought to the form of the first."""
    with ThreadPoolExecutor(request.threads) as pool, warnings.catch_warnings(action="ignore"):
        looks = set(pool.map(lambda name: _look(name, request), names))
        sizes, notes = {(height, width) for height, width, _ in looks}, []
        if not (form := request.hints.picture):
            (height, width), *others = sizes
            if others or max(height, width) > _LARGEST_KEPT:
                height = width = _SMALL
            width, height = request.image_size or (width, height)
            form = Picture(
                height, width, 3 if request.colour else 1, any(deep for *_, deep in looks)
            )
        enforce(
            "features",
            form.height * form.width * form.channels,
            f"{request.path} at that data.image_size",
        )
        if sizes != {(form.height, form.width)} and not request.image_size:
            hint = "" if request.hints.picture else " (data.image_size sets another size)"
            notes.append(f"resized the pictures to {form.width} x {form.height} pixels{hint}")
        rows = np.array(list(pool.map(lambda name: _pixels(name, request, form), names)))
    table = matrix_table(str(request.path), rows)
    columns = [own.named(f"pixel_{number}") for number, own in enumerate(table.columns, 1)]
    return replace(table, columns=columns, has_header=True, picture=form, notes=notes)
