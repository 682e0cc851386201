"""Comparing an archive with its rerun, and telling which differences have a known cause."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from knnlab.archive import agreement, corrections
from knnlab.archive.agreement import ChangedPredictions, Mismatch
from knnlab.archive.contents import PUBLISHED, Archive
from knnlab.archive.experiments import map_variant_folders, read_config
from knnlab.methods.rivals import list_possible_rivals
from knnlab.methods.transforms import list_learnt

_DRIFT = (
    "A learnt distance or an encoder's vectors vary slightly between processors. At most 1% of "
    "the predictions differ"
)
_RIVALS = "The rivals, which scikit-learn fits, differ"


@dataclass(frozen=True)
class RerunComparison:
    """How the `compared` files of a rerun differ from the archived ones.

    `explained` has the differences with a known cause, under a sentence that gives the cause.
    `unconfirmed` has each table of predictions in which a corrected fit has changed some.
    """

    compared: list[str]
    unexplained: list[Mismatch]
    explained: dict[str, list[Mismatch]]
    unconfirmed: list[ChangedPredictions]


def compare_with_rerun(archive: Archive, results: Path) -> RerunComparison:
    """Compare an archive's summaries and tables with those in the rerun's `results/<name>`."""
    rerun = _Rerun(archive, results)
    compared = sorted({"summary.json", *filter(agreement.is_compared, archive.published)})
    unexplained = []
    explained: dict[str, list[Mismatch]] = {}
    for file in compared:
        for mismatch in rerun.compare_file(file):
            cause = rerun.explain(mismatch)
            if cause is None:
                unexplained.append(mismatch)
            else:
                explained.setdefault(cause, []).append(mismatch)
    return RerunComparison(compared, unexplained, explained, rerun.list_unconfirmed_predictions())


class _Rerun:
    """The new results of an archive's experiments.

    An experiment is known by its folder among the archived files, such as "variants/plain/".
    """

    def __init__(self, archive: Archive, results: Path) -> None:
        self._archive = archive
        self._results = results
        self._new_folders = map_variant_folders(archive, results)
        self._rivals = list_possible_rivals(read_config(archive).get("rivals") or [])
        folders = [
            file.removesuffix("summary.json")
            for file in archive.published
            if file.endswith("summary.json")
        ]
        with_rounded_fit = list(filter(self._has_rounded_fit, folders))
        self._within_drift = list(filter(self._is_within_drift, with_rounded_fit))
        self._with_corrected_fit = list(filter(self._has_corrected_fit, with_rounded_fit))

    def compare_file(self, file: str) -> list[Mismatch]:
        """Return the differences between a published file and the one that the rerun made."""
        new_path = self._locate_new(file)
        if not new_path.is_file():
            return [Mismatch(file, "the file", "the rerun did not write it")]
        old = self._archive.read(PUBLISHED + file)
        return agreement.compare_file(file, old, new_path.read_bytes(), self._rivals)

    def explain(self, mismatch: Mismatch) -> str | None:
        """Return the cause of a difference, or None if none is known."""
        correction = corrections.explain_corrected_statistic(self._archive.release, mismatch)
        if correction:
            return correction
        if mismatch.involves_rivals:
            return _RIVALS
        if mismatch.is_in_design:
            return None
        if _holds_results_of(mismatch.file, self._with_corrected_fit):
            return corrections.CORRECTED_FIT
        if _holds_results_of(mismatch.file, self._within_drift):
            return _DRIFT
        return None

    def list_unconfirmed_predictions(self) -> list[ChangedPredictions]:
        """Return the tables in which a corrected fit has changed some predictions."""
        return [
            table
            for folder in self._with_corrected_fit
            for table in self._compare_predictions(folder)
            if table.n_changed
        ]

    def _locate_new(self, file: str) -> Path:
        folder, _, name = file.rpartition("/")
        return self._results / self._new_folders.get(folder, folder) / name

    def _has_rounded_fit(self, folder: str) -> bool:
        """Return whether an experiment learns a distance, or has a pretrained encoder."""
        summary = self._locate_new(f"{folder}summary.json")
        tried = json.loads(summary.read_bytes()).get("tried") if summary.is_file() else None
        if not tried:
            return False
        return bool(list_learnt(tried["model"]["transform"]) or tried["model"]["encoder"])

    def _has_corrected_fit(self, folder: str) -> bool:
        dataset_folder, _, _ = folder.partition("variants/")
        return corrections.has_corrected_fit(self._archive.release, self._results, dataset_folder)

    def _is_within_drift(self, folder: str) -> bool:
        """Return whether nearly all of that experiment's predictions are the archived ones."""
        return all(table.is_within_drift for table in self._compare_predictions(folder))

    def _compare_predictions(self, folder: str) -> list[ChangedPredictions]:
        """Compare an experiment's predictions for the test rows and for the new rows."""
        tables = []
        for file in (f"{folder}predictions.csv", f"{folder}new_predictions.csv"):
            if file in self._archive.published:
                old = self._archive.read(PUBLISHED + file)
                new_path = self._locate_new(file)
                new = new_path.read_bytes() if new_path.is_file() else b""
                tables.append(agreement.compare_predictions(file, old, new))
        return tables


def _holds_results_of(file: str, folders: list[str]) -> bool:
    """Return whether a published file holds results of an experiment in one of those folders."""
    path = PurePosixPath(file)
    file_folder = file.removesuffix(path.name)
    is_over_datasets = not file_folder and any("datasets/" in folder for folder in folders)
    if is_over_datasets or path.stem in ("ablation", "ranks"):
        return any(folder.startswith(file_folder) for folder in folders)
    return file_folder in folders
