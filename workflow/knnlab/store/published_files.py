"""The table of the files that a run can publish in `results/<name>/`."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

_VECTOR_SUFFIXES = (".svg", ".pdf")  # `report.figures` may ask for these beside each PNG file.


@dataclass(frozen=True)
class PublishedFile:
    """The name of a published file, and the folders that are sure to have it.

    Every "study" has some files, whether it has one data set or several. Every "dataset" has some
    more. The "optional" ones depend on the config and on the data.
    """

    name: str
    presence: Literal["study", "dataset", "optional"] = "optional"


PUBLISHED_FILES = (
    PublishedFile("report.html", "study"),
    PublishedFile("summary.json", "study"),
    PublishedFile("summary.txt", "study"),
    PublishedFile("config.yaml", "study"),
    PublishedFile("provenance.json", "study"),
    PublishedFile("model.npz", "dataset"),
    PublishedFile("ablation.tex"),
    # Each table is also a field of `knnlab.study.Study`.
    PublishedFile("splits.csv", "dataset"),
    PublishedFile("cv.csv"),
    PublishedFile("cv_folds.csv"),
    PublishedFile("predictions.csv"),
    PublishedFile("new_predictions.csv"),
    PublishedFile("removed.csv"),
    PublishedFile("ablation.csv"),
    PublishedFile("ranks.csv"),
    PublishedFile("importance.csv"),
    PublishedFile("cutoffs.csv"),
    PublishedFile("mistakes.csv"),
    PublishedFile("suspects.csv"),
    # The figures are in the order in which a notebook shows them.
    PublishedFile("accuracy_curve.png"),
    PublishedFile("spaces.png"),
    PublishedFile("importance.png"),
    PublishedFile("confusion.png"),
    PublishedFile("predicted.png"),
    PublishedFile("residuals.png"),
    PublishedFile("rejection.png"),
    PublishedFile("roc.png"),
    PublishedFile("precision_recall.png"),
    PublishedFile("lift.png"),
    PublishedFile("calibration.png"),
    PublishedFile("errors.png"),
    PublishedFile("series.png"),
    PublishedFile("scatter.png", "dataset"),
    PublishedFile("regions.png"),
    PublishedFile("fitted_curves.png"),
    PublishedFile("ranks.png"),
    PublishedFile("curves.png"),
    PublishedFile("ablation.png"),
)


def _list_stems(suffix: str) -> list[str]:
    paths = [PurePosixPath(file.name) for file in PUBLISHED_FILES]
    return [path.stem for path in paths if path.suffix == suffix]


TABLE_NAMES = _list_stems(".csv")
FIGURE_NAMES = _list_stems(".png")


def list_certain_files(has_datasets: bool) -> list[str]:
    """Return the files that are sure to be in the folder of a study with or without `datasets`."""
    presences = ("study",) if has_datasets else ("study", "dataset")
    return [file.name for file in PUBLISHED_FILES if file.presence in presences]


def build_optional_files_pattern() -> str:
    """Return a regular expression for the paths in a study's folder that only some runs publish."""

    def match_any(names: list[str]) -> str:
        return "(" + "|".join(map(re.escape, names)) + ")"

    optional_names = [file.name for file in PUBLISHED_FILES if file.presence == "optional"]
    optional_names += [name + suffix for name in FIGURE_NAMES for suffix in _VECTOR_SUFFIXES]
    variant_names = ["summary.json", *(f"{name}.csv" for name in TABLE_NAMES)]
    optional_file = f"{match_any(optional_names)}|variants/[^/]+/{match_any(variant_names)}"
    certain_file = match_any(list_certain_files(has_datasets=False))
    return f"{optional_file}|datasets/[^/]+/({optional_file}|{certain_file})"
