"""Remake the manual's pictures by following its pages: all of them, or those that are named."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from manual_pages import PAGES, Picture, Reader, parse_page

_MAX_FIGURE_WIDTH = 480
_WINDOW = {"width": 1040, "height": 900}
_MARGIN = 12
_N_COLOURS = 64


def take_screenshot(report, section):
    """Return a screenshot of a report's section, or of its top down to the confusion matrix."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=_WINDOW)
        page.goto(report.as_uri())
        box = page.locator(f"#{section or 'confusion'}").bounding_box()
        top = box["y"] - _MARGIN if section else 0
        clip = {
            "x": box["x"] - _MARGIN,
            "y": top,
            "width": box["width"] + 2 * _MARGIN,
            "height": box["y"] + box["height"] + _MARGIN - top,
        }
        return Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True)))


def remake_picture(picture, folder):
    """Save the picture's source at its target, with few colours to keep the file small."""
    file, _, section = picture.source.partition("#")
    if file.endswith(".html"):
        image = take_screenshot(folder / file, section)
    else:
        image = Image.open(folder / file)
        image.thumbnail((_MAX_FIGURE_WIDTH, image.height), Image.Resampling.LANCZOS)
    image = image.convert("RGB").quantize(_N_COLOURS, Image.Quantize.FASTOCTREE)
    image.save(picture.target, optimize=True)
    print(f"{picture.target.name}: {picture.target.stat().st_size // 1000} kB")


def main():
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        with tempfile.TemporaryDirectory() as scratch, Reader(Path(scratch)) as reader:
            for item in parse_page(page):
                reader.follow(item)
                if isinstance(item, Picture):
                    remake_picture(item, reader.folder)


if __name__ == "__main__":
    main()
