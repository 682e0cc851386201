"""What earlier releases computed otherwise. A rerun reports such differences, and does not fail."""

import json
import re
from pathlib import Path

from knnlab.archive.agreement import Mismatch
from knnlab.archive.contents import Archive
from knnlab.store.layout import MANIFEST, STORE

_INTERVALS_AND_TESTS = (
    r"(test|datasets)\.(.*\.)?interval(\[\d\])?"
    r"|row \d+, column (score_low|score_high|low|high|p|p_holm|test)"
)
# For each release, the places in the results that it corrected although no prediction changed.
_CORRECTED_STATISTICS = {
    (0, 2): re.compile(
        r"test\.(balanced_accuracy|macro_f1|score\.(value|baseline)).*|data\.left_out.*"
        r"|row \d+, column (score|difference)|the identifier .*"
    ),
    (0, 3): re.compile(_INTERVALS_AND_TESTS),
}
_CORRECTED_TRANSFORMS = (0, 3)


def is_corrected_statistic(archive: Archive, mismatch: Mismatch) -> bool:
    """Return whether a release after the archive's has corrected the figure that differs."""
    if Path(mismatch.file).name in ("importance.csv", "ranks.csv"):  # They share column names.
        return False
    return any(
        archive.release < release and places.fullmatch(mismatch.place)
        for release, places in _CORRECTED_STATISTICS.items()
    )


def has_corrected_transform(archive: Archive, results: Path, place: str) -> bool:
    """Return whether the archive's release fitted some transform of a data set otherwise.

    It let columns of zeros take part, and made one randomized SVD serve several dimensions.
    `results` is the rerun's `results/<name>`, and `place` the data set's folder in it.
    """
    provenance = results / place / "provenance.json"
    if archive.release >= _CORRECTED_TRANSFORMS or not provenance.is_file():
        return False
    store = results.parent / STORE.name
    for step in json.loads(provenance.read_bytes())["steps"]:
        if step["step"] == "transform":
            facts = json.loads((store / "transform" / step["key"] / MANIFEST).read_bytes())["facts"]
            if facts["has_zero_columns"] or facts["has_separate_fits"]:
                return True
    return False
