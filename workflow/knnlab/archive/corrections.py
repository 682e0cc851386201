"""The statistics and fits that a release has corrected, each with what it changed.

The rerun of an older archive reports the differences that they cause, and does not fail on them.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from knnlab.archive.agreement import Mismatch
from knnlab.records.codec import decode_record
from knnlab.records.tuning import TransformResult
from knnlab.store.layout import MANIFEST, STORE

Release = tuple[int, int]  # The major and the minor version.


@dataclass(frozen=True)
class _CorrectedStatistic:
    """A change in that `release` to the results at those `locations`, but to no prediction."""

    release: Release
    locations: str  # A regular expression for `Mismatch.location`.
    explanation: str


_CORRECTED_STATISTICS = (
    _CorrectedStatistic(
        (0, 2),
        r"test\.(balanced_accuracy|macro_f1|score\.(value|baseline)).*"
        r"|row \d+, column (score|difference)",
        "Since knnlab 0.2.0, balanced accuracy and macro F1 under kfold come from each repeat's "
        "pooled predictions",
    ),
    _CorrectedStatistic(
        (0, 2),
        r"data\.left_out.*|the identifier .*",
        "Since knnlab 0.2.0, serial numbers and free text are recognised, which changes the "
        "columns that are listed as identifiers or as left out",
    ),
    _CorrectedStatistic(
        (0, 3),
        r"(test|datasets)\.(.*\.)?interval(\[\d\])?"
        r"|row \d+, column (score_low|score_high|low|high|p|p_holm|test)",
        "Since knnlab 0.3.0, a score's interval does not widen when there are few splits, "
        "McNemar's interval is exact, and paired_t counts the variance from training rows",
    ),
)
# These files have columns named like the corrected ones, but no release has corrected them.
_UNCORRECTED_FILES = ("importance.csv", "ranks.csv")

_RELEASE_OF_CORRECTED_FIT = (0, 3)
CORRECTED_FIT = (
    "Since knnlab 0.3.0, the fit of a learnt distance ignores columns that are zero in all "
    "training rows, and an approximate PCA is fitted for each number of dimensions"
)


def explain_corrected_statistic(release: Release, mismatch: Mismatch) -> str | None:
    """Return the explanation if a later release than `release` corrected the mismatched value."""
    if Path(mismatch.file).name in _UNCORRECTED_FILES:
        return None
    for correction in _CORRECTED_STATISTICS:
        if release < correction.release and re.fullmatch(correction.locations, mismatch.location):
            return correction.explanation
    return None


def has_corrected_fit(release: Release, results: Path, dataset_folder: str) -> bool:
    """Return whether `CORRECTED_FIT` applies to a data set that an archive of that release has.

    `results` is the rerun's `results/<name>`, and `dataset_folder` the data set's folder in it.
    """
    provenance = results / dataset_folder / "provenance.json"
    if release >= _RELEASE_OF_CORRECTED_FIT or not provenance.is_file():
        return False
    for step in json.loads(provenance.read_bytes())["steps"]:
        if step["step"] != "transform":
            continue
        manifest = results.parent / STORE.name / "transform" / step["key"] / MANIFEST
        encoded_result = json.loads(manifest.read_bytes())["facts"]
        result = decode_record(TransformResult, encoded_result)
        if result.has_zero_columns or result.has_separate_fits:
            return True
    return False
