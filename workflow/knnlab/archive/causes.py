"""Which differences between an archive and its rerun do not count, and why."""

import json
from pathlib import Path

from knnlab.archive import agreement
from knnlab.archive.contents import CONFIG, PUBLISHED, Archive
from knnlab.archive.experiments import new_places
from knnlab.config.load import parse_text


class Causes:
    """Why the new results in `folder` may differ from the archive's and still confirm it."""

    def __init__(self, archive: Archive, folder: Path) -> None:
        self._archive, self._folder, self._moved = archive, folder, new_places(archive, folder)
        self._rivals = parse_text(archive.read(CONFIG).decode(), CONFIG).get("rivals") or []
        places = [
            name.removesuffix("summary.json")
            for name in archive.published
            if name.endswith("summary.json")
        ]
        self._drifting = list(filter(self._may_drift, places))

    def _new(self, name: str) -> Path:
        place, _, file = name.rpartition("/")
        return self._folder / self._moved.get(place, place) / file

    def _may_drift(self, place: str) -> bool:
        """Whether that experiment learnt a distance, and nearly all its predictions agree."""
        summary, new = self._new(f"{place}summary.json"), self._new
        tried = json.loads(summary.read_bytes()).get("tried") if summary.is_file() else None
        tables = {f"{place}predictions.csv", f"{place}new_predictions.csv"} & {
            *self._archive.published
        }
        return bool(tried and tried["model"]["transform"] != ["none"]) and all(
            new(name).is_file()
            and agreement.within_drift(self._archive.read(PUBLISHED + name), new(name).read_bytes())
            for name in tables
        )

    def differences(self, name: str) -> list[agreement.Mismatch]:
        if not self._new(name).is_file():
            return [agreement.Mismatch(name, "the file", "it was not made again")]
        old = self._archive.read(PUBLISHED + name)
        return agreement.differences(name, old, self._new(name).read_bytes(), self._rivals)

    def of(self, one: agreement.Mismatch) -> str:
        """Empty if there is none."""
        if self._archive.is_format_1 and one.is_correction:
            return "These are worked out otherwise today"
        if one.is_of_rivals:
            return "The rivals, which scikit-learn fits, differ"
        place = one.file.removesuffix(Path(one.file).name)
        is_over_others = Path(one.file).stem in ("ablation", "ranks") or (
            not place and any("datasets/" in own for own in self._drifting)
        )
        drifts = any(
            own.startswith(place) if is_over_others else own == place for own in self._drifting
        )
        if drifts and not one.is_of_design:
            return (
                "A learnt distance drifts between processors. At most 1% of the predictions differ"
            )
        return ""
