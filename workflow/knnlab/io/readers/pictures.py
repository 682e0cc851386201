"""Reading image files as rows of pixels."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from knnlab.arrays.types import Numbers
from knnlab.errors import KnnlabError
from knnlab.io.file_tree import FileTree
from knnlab.io.readers.matrices import split_matrix
from knnlab.io.readers.request import Request
from knnlab.io.table import Picture, Table
from knnlab.limits import MOST_PIXELS, check_limit
from knnlab.text.phrases import (
    compose_count,
    compose_list,
    format_list,
    make_printable,
    quote_cell,
    shorten,
)
from knnlab.text.translation import Message, compose

ImageSize = tuple[int, int]  # Width and height.

# Pillow opens others too, but some of them by running another program.
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF", "GIF", "WEBP", "AVIF", "JPEG2000")
_MAX_KEPT_SIDE = 128
_DEFAULT_SIZE = (32, 32)
_DRAFT_SCALE = 4  # A JPEG is decoded at no less than this multiple of the final size.
_RATIO_OF_16_TO_8_BITS = 257  # 65,535 over 255.
_NEARLY_WHITE = 230
_UPRIGHT = 1  # EXIF orientations.
_SIDEWAYS = (5, 6, 7, 8)
_MIN_BYTES_FOR_THREADS = 20_000  # They gain only where decoding outweighs Python's own work.
_MAX_FILES_NAMED = 20


@dataclass(frozen=True)
class _DecodedImage:
    """An image's pixels, which are float32 if it has over 8 bits, and facts about its file."""

    pixels: Numbers  # (height, width), or (height, width, 3).
    original_size: ImageSize  # When it is upright.
    is_float: bool
    has_lost_bits: bool  # Pillow keeps only 8 bits of each channel of a 16-bit colour image.
    has_more_pages: bool


@cache
def _list_formats() -> list[str]:
    """Return those of the formats that this version of Pillow has."""
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


def is_image(tree: FileTree, name: str) -> bool:
    """Return whether a file starts as an image does, whatever its name."""
    try:
        with tree.open(name) as file, warnings.catch_warnings(action="ignore"):
            Image.open(file, formats=_list_formats())
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
    return True


def read_images(tree: FileTree, names: list[str], request: Request) -> Table:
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

    image_of = _decode_all(tree, names, request, size, colour=channels == 3)
    images = list(image_of.values())
    original_sizes = {image.original_size for image in images}
    if not shape:
        has_one_size = size is not None or len(original_sizes) == 1
        width, height = _get_size(images[0].pixels) if has_one_size else _DEFAULT_SIZE
        is_deep = any(image.pixels.dtype == np.float32 for image in images)
        is_float = images[0].is_float if is_deep else None
        shape = Picture(height, width, channels, is_deep, is_float=is_float)
    _refuse_other_depth(image_of, shape, request)

    resizing_note = None
    if original_sizes != {(shape.width, shape.height)} and not request.image_size:
        note = compose(
            "resized the images to {width} x {height} pixels",
            width=shape.width,
            height=shape.height,
        )
        resizing_note = (
            note if size else compose("{note} (data.image_size sets another size)", note=note)
        )
    rows = np.array([_flatten(image.pixels, shape) for image in images])
    columns = [column.named(f"pixel_{i}") for i, column in enumerate(split_matrix(rows), 1)]
    return Table(
        str(request.path),
        columns,
        has_header=True,
        is_matrix=True,
        picture=shape,
        notes=_describe_losses(image_of),
        resizing_note=resizing_note,
    )


def _decode_all(
    tree: FileTree, names: list[str], request: Request, size: ImageSize | None, colour: bool
) -> dict[str, _DecodedImage]:
    """Return each image by its file's name, or stop and name all those that cannot be read."""
    decode = partial(_try_to_decode, tree, size=size, colour=colour)
    with ThreadPoolExecutor(request.threads) as pool, warnings.catch_warnings(action="ignore"):
        results = list(pool.map(decode, names) if _is_large(tree, names[0]) else map(decode, names))
    result_of = dict(zip(names, results, strict=True))
    problems = {name: result for name, result in result_of.items() if isinstance(result, str)}
    if len(problems) == 1:
        ((name, problem),) = problems.items()
        raise request.for_file(tree, name).error(f"{problem}. Replace or remove it.")
    if problems:
        name, problem = next(iter(problems.items()))
        raise request.error(
            f"{len(problems):,} of its images cannot be read: "
            f"{format_list(problems, _MAX_FILES_NAMED, 100)}. As for {shorten(name, 100)}, "
            f"{problem}. Replace or remove them."
        )
    return {name: image for name, image in result_of.items() if not isinstance(image, str)}


def _is_large(tree: FileTree, name: str) -> bool:
    try:
        with tree.open(name) as file:
            return len(file.read(_MIN_BYTES_FOR_THREADS)) == _MIN_BYTES_FOR_THREADS
    except OSError:  # It is named with the other files that cannot be read.
        return False


def _refuse_other_depth(
    image_of: dict[str, _DecodedImage], shape: Picture, request: Request
) -> None:
    """Stop if images of floats meet images of whole numbers, since floats have no fixed white."""
    # A model that knnlab 0.2.0 saved says only that its images had over 8 bits.
    if request.hints.uses_old_rules or (shape.is_deep and shape.is_float is None):
        return
    is_float = bool(shape.is_float)
    others = [name for name, image in image_of.items() if image.is_float != is_float]
    if others:
        first = "the training images" if request.hints.picture else shorten(next(iter(image_of)))
        kinds = ("whole numbers", "floating-point numbers")
        raise request.error(
            f"the pixels of {format_list(others, 5, 100)} are {kinds[not is_float]}, and "
            f"those of {first} are {kinds[is_float]}, so their values for white may differ. "
            "Save all the images in one of the two ways."
        )


def _describe_losses(image_of: dict[str, _DecodedImage]) -> list[Message]:
    """Return the notes on the files of which only a part was read."""
    notes = []
    deep = [quote_cell(name) for name, image in image_of.items() if image.has_lost_bits]
    if deep:
        images = compose_count(len(deep), "colour image")
        template = "kept only the upper 8 of the 16 bits of {images} ({examples})"
        notes.append(compose(template, images=images, examples=compose_list(deep, 3)))
    paged = [quote_cell(name) for name, image in image_of.items() if image.has_more_pages]
    if paged:
        files = compose_count(len(paged), "file")
        template = "read only the first page or frame of {files} ({examples})"
        notes.append(compose(template, files=files, examples=compose_list(paged, 3)))
    return notes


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


def _try_to_decode(
    tree: FileTree, name: str, size: ImageSize | None, colour: bool
) -> _DecodedImage | str:
    """Return the decoded image, or else a clause that says what is wrong with it."""
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory, and then turns it wrongly.
        with tree.open(name) as file, Image.open(file, formats=_list_formats()) as image:
            if image.width * image.height <= MOST_PIXELS:
                return _decode(image, size, colour)
    except Image.DecompressionBombError:
        pass
    except UnidentifiedImageError:
        return "it is damaged, or is not an image"
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise errors of many types.
        return f"it is damaged, or is not an image ({shorten(str(error), 100)})"
    return f"it is over the limit of {MOST_PIXELS:,} pixels"


def _decode(image: Image.Image, size: ImageSize | None, colour: bool) -> _DecodedImage:
    """Decode an image at that size. Without one, a small image keeps its own."""
    width, height = image.size
    is_deep = image.mode.startswith(("I", "F"))
    has_16_bits = any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
    has_lost_bits = has_16_bits and not is_deep and image.format in ("PNG", "TIFF")
    # A camera's JPEG may hold a preview as a second frame.
    has_more_pages = image.format != "MPO" and getattr(image, "is_animated", False)
    if size is None and max(width, height) > _MAX_KEPT_SIDE:
        size = _DEFAULT_SIZE
    if size:
        side = _DRAFT_SCALE * max(size)
        image.draft(None, (side, side))  # A JPEG decodes far quicker at a lower scale.
    image.load()  # This turns a TIFF upright, whose size Pillow gave as upright already.
    orientation = _turn_upright(image)
    if is_deep:
        pixels = np.asarray(image, np.float32)
    else:
        pixels = np.asarray(_remove_transparency(image).convert("RGB" if colour else "L"))
    upright_size = (height, width) if orientation in _SIDEWAYS else (width, height)
    return _DecodedImage(
        pixels=_resize(pixels, size) if size else pixels,
        original_size=upright_size if size else _get_size(pixels),
        is_float=image.mode == "F",
        has_lost_bits=has_lost_bits,
        has_more_pages=has_more_pages,
    )


def _turn_upright(image: Image.Image) -> int:
    """Turn a loaded image in place as its EXIF orientation says, and return that orientation."""
    orientation: int = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
    if orientation != _UPRIGHT:
        image.info.pop("exif", None)  # Pillow would write it anew, and fail at any mistyped tag.
        ImageOps.exif_transpose(image, in_place=True)
    return orientation


def open_in_colour(file: IO[bytes], name: str) -> Image.Image:
    """Decode an image file at its full size, upright and in RGB. An error calls it `name`."""
    try:
        image = Image.open(file, formats=_list_formats())
        if image.width * image.height <= MOST_PIXELS:
            image.load()
            _turn_upright(image)
            return convert_to_rgb(image)
        problem = f"it is over the limit of {MOST_PIXELS:,} pixels"
    except MemoryError:
        raise
    except Exception:  # Pillow's decoders raise errors of many types.
        problem = "it is damaged, or is not an image"
    raise KnnlabError(f"{make_printable(name)}: {problem}. Replace or remove it.")


def convert_to_rgb(image: Image.Image) -> Image.Image:
    """Return an image with three channels of 8 bits, and without transparency."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(scale_to_bytes(np.asarray(image)))
    image = _remove_transparency(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def scale_to_bytes(pixels: Numbers) -> Numbers:
    """Return one image's values from 0 to 255.

    White is 1 if no value is higher, and else 255. If some value is outside even that range, the
    image's own lowest and highest values are black and white.
    """
    if pixels.dtype == np.uint8:
        return pixels
    values = np.nan_to_num(pixels.astype(np.float64))
    black, white = values.min(), values.max()
    if black >= 0 and white <= 255:
        black, white = 0, (1 if white <= 1 else 255)
    return np.asarray(np.round((values - black) * 255 / (white - black or 1)), dtype=np.uint8)


def _flatten(pixels: Numbers, shape: Picture) -> Numbers:
    """Return an image as one row, with the size, depth and channels of `shape`."""
    pixels = _resize(pixels, (shape.width, shape.height))
    if (pixels.dtype == np.float32) != shape.is_deep:
        factor = _RATIO_OF_16_TO_8_BITS if shape.is_deep else 1 / _RATIO_OF_16_TO_8_BITS
        pixels = pixels.astype(np.float32) * factor
    return pixels.repeat(shape.channels) if pixels.ndim == 2 else pixels.ravel()
