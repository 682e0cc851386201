"""Finding installed fonts for the characters in users' names and labels."""

from contextlib import suppress

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from knnlab.text.phrases import make_printable
from knnlab.text.translation import get_catalogue

_DEFAULT_FAMILY = "DejaVu Sans"  # It comes with Matplotlib.
# Parts of the file names of fonts that cover many scripts, Chinese among them, best first.
_PREFERRED_FILE_NAMES = ("notosanscjk-regular", "msyh.", "pingfang", "notosans", "wqy")


def find_fonts(texts: list[str]) -> tuple[list[str], list[str]]:
    """Return font families that cover the texts, and the characters that no font does."""
    families = [_DEFAULT_FAMILY]
    missing = {
        ord(character)
        for text in texts
        for character in make_printable(text)
        if not character.isascii() and character.isprintable()
    }
    if missing:
        missing -= FT2Font(font_manager.findfont(_DEFAULT_FAMILY)).get_charmap().keys()
    if not missing:
        return families, []

    # The system is asked, as Matplotlib's own list lacks the fonts installed since it was made.
    for path in sorted(font_manager.findSystemFonts(), key=_rank_font_file):
        with suppress(RuntimeError, OSError):
            font = FT2Font(path)
            covered = missing & font.get_charmap().keys() if font.scalable else set()
            if covered:
                font_manager.fontManager.addfont(path)
                families.append(_choose_family(path, font.family_name))
                missing -= covered
        if not missing:
            break
    return families, sorted(map(chr, missing))


def _choose_family(path: str, first_family: str) -> str:
    """Return the family to use from a font file, which may hold one for each East Asian region.

    The first has Japanese shapes, so a Chinese report takes the one for Simplified Chinese (SC).
    """
    if get_catalogue().language != "zh":
        return first_family
    families = (font.name for font in font_manager.fontManager.ttflist if font.fname == path)
    return next((name for name in families if name.endswith(" SC")), first_family)


def _rank_font_file(path: str) -> tuple[list[bool], bool, str]:
    """Return a key that sorts the preferred fonts first, and then the regular weights."""
    name = path.lower()
    lacks_preferred_names = [preferred not in name for preferred in _PREFERRED_FILE_NAMES]
    return lacks_preferred_names, "regular" not in name, path
