"""Which differences between an archive and its rerun do not count, and why."""

import json
from pathlib import Path

from knnlab.archive import agreement, corrections
from knnlab.archive.contents import CONFIG, PUBLISHED, Archive
from knnlab.archive.experiments import map_variant_folders
from knnlab.config.load import parse_text


class Causes:
    """Why the new results in `folder` may differ from the archive's and still confirm it.

    An experiment's *place* is its folder among the published files, such as "variants/plain/".
    """

    def __init__(self, archive: Archive, folder: Path) -> None:
        self._archive = archive
        self._folder = folder
        self._moved = map_variant_folders(archive, folder)
        self._rivals = parse_text(archive.read(CONFIG).decode(), CONFIG).get("rivals") or []
        places = [
            name.removesuffix("summary.json")
            for name in archive.published
            if name.endswith("summary.json")
        ]
        with_transform = list(filter(self._has_transform, places))
        self._drifting = list(filter(self._is_within_drift, with_transform))
        self._refitted = [
            place
            for place in with_transform
            if corrections.has_corrected_transform(archive, folder, place.partition("variants/")[0])
        ]

    def _locate_new(self, name: str) -> Path:
        place, _, file = name.rpartition("/")
        return self._folder / self._moved.get(place, place) / file

    def _has_transform(self, place: str) -> bool:
        summary = self._locate_new(f"{place}summary.json")
        tried = json.loads(summary.read_bytes()).get("tried") if summary.is_file() else None
        return bool(tried and tried["model"]["transform"] != ["none"])

    def _is_within_drift(self, place: str) -> bool:
        """Return whether nearly all of that experiment's predictions are the archived ones."""
        tables = {f"{place}predictions.csv", f"{place}new_predictions.csv"}
        return all(
            self._locate_new(name).is_file()
            and agreement.within_drift(
                self._archive.read(PUBLISHED + name), self._locate_new(name).read_bytes()
            )
            for name in tables.intersection(self._archive.published)
        )

    def differences(self, name: str) -> list[agreement.Mismatch]:
        """Return the differences between a published file and the one that the rerun made."""
        new = self._locate_new(name)
        if not new.is_file():
            return [agreement.Mismatch(name, "the file", "it was not made again")]
        old = self._archive.read(PUBLISHED + name)
        return agreement.differences(name, old, new.read_bytes(), self._rivals)

    def of(self, mismatch: agreement.Mismatch) -> str:
        """Return why a difference does not count, or an empty string if it does."""
        if corrections.is_corrected_statistic(self._archive, mismatch):
            return "These are worked out otherwise today"
        if mismatch.is_of_rivals:
            return "The rivals, which scikit-learn fits, differ"
        if mismatch.is_of_design:
            return ""
        if _depends_on(mismatch.file, self._refitted):
            return "The fit of a learnt distance has been corrected since (CHANGELOG.md says how)"
        if _depends_on(mismatch.file, self._drifting):
            return (
                "A learnt distance drifts between processors. At most 1% of the predictions differ"
            )
        return ""


def _depends_on(file: str, places: list[str]) -> bool:
    """Return whether a published file holds results of an experiment in one of those places."""
    folder = file.removesuffix(Path(file).name)
    is_over_datasets = not folder and any("datasets/" in place for place in places)
    if is_over_datasets or Path(file).stem in ("ablation", "ranks"):
        return any(place.startswith(folder) for place in places)
    return folder in places
