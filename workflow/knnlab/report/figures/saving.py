"""Drawing figures side by side, and saving them so that equal runs give equal bytes."""

import multiprocessing
import sys
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from knnlab.finding import Finding
from knnlab.report.figures.fonts import find_fonts
from knnlab.report.figures.style import use_style
from knnlab.report.sentences import fill
from knnlab.text.translation import get_catalogue

Drawings = dict[str, Callable[[], Figure]]  # The function that draws each figure, by its name.

# These entries would hold the time and Matplotlib's version.
_OMITTED_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
_MOST_CHARACTERS_LISTED = 8
MISSING_FONT = "missing_font"


def save_figures(
    drawings: Drawings, user_texts: list[str], out: Path, formats: list[str], threads: int = 1
) -> list[Finding]:
    """Save each figure in those formats, and always as the PNG that the page needs.

    Return a finding if no installed font has some characters of the `user_texts`, or of the
    report's language. Each figure is then also saved as SVG, whose text a browser draws.
    """
    families, missing_characters = find_fonts([*user_texts, *get_catalogue().translations.values()])
    suffixes = ["png", *formats, "svg"] if missing_characters else ["png", *formats]

    def save(names: list[str]) -> None:
        for name in names:
            figure = drawings[name]()
            for suffix in dict.fromkeys(suffixes):
                figure.savefig(out / f"{name}.{suffix}", metadata=_OMITTED_METADATA[suffix])

    with use_style(families):
        _run_in_forks(save, list(drawings), threads)
    if not missing_characters:
        return []
    missing_characters.sort(key=str.isalpha, reverse=True)  # They say more than punctuation does.
    statement = fill(
        "No installed font has the characters {characters}, so the PNG and PDF figures show boxes "
        "for them. The page and the SVG figures leave them to the browser.",
        characters=" ".join(missing_characters[:_MOST_CHARACTERS_LISTED]),
    )
    advice = fill(
        "install a font such as Noto Sans CJK, delete results/store/report and the figures, and "
        "run again"
    )
    return [Finding(MISSING_FONT, statement, (advice,))]


def _run_in_forks(work: Callable[[list[str]], None], names: list[str], threads: int) -> None:
    """Share the names among this process and its forks, since Matplotlib holds the GIL.

    The share of a fork that fails is done again here, so that its error is raised.
    """
    n_processes = max(1, min(threads, len(names))) if sys.platform == "linux" else 1
    first_share, *other_shares = (names[start::n_processes] for start in range(n_processes))
    forks = [
        multiprocessing.get_context("fork").Process(target=work, args=(share,))
        for share in other_shares
    ]
    for fork in forks:
        fork.start()
    work(first_share)
    for fork, share in zip(forks, other_shares, strict=True):
        fork.join()
        if fork.exitcode:
            work(share)
