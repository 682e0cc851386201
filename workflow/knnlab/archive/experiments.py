"""An archive's experiments: what each was made with, and where a rerun puts it."""

import json
from collections.abc import Callable
from pathlib import Path

from knnlab.archive.contents import Archive
from knnlab.config.load import Raw, override
from knnlab.constants import BASE
from knnlab.store.files import Json


def _variants(provenance: Json, place: str) -> dict[tuple[int, str], str]:
    """Each one's folder, by its condition's number and its name. Format 1 has no conditions."""
    return {
        (
            own.get("condition", 0),
            own.get("variant", own["name"]),
        ): f"{place}variants/{own['folder']}"
        for own in provenance["variants"]
    }


def _datasets(provenance: Json) -> dict[str, str]:
    return {own["name"]: f"datasets/{own['folder']}/" for own in provenance.get("datasets", [])}


def _taken(summary: Json) -> Json:
    """Return what one experiment was made with, as `config.schema.Archived` takes it.

    Format 1 had no groups but those of its config, and no presets. Before knnlab 0.3.0, only a
    test set's scores named the positive class, and the test rows' classes counted in tuning.
    """
    data = summary["data"]
    test = summary.get("test") or {}
    tried = summary.get("tried") or {}
    settings = {f"{name}.{key}": value for name in tried for key, value in tried[name].items()}
    settings["data.positive"] = data.get("positive", test.get("positive_class"))
    return {
        "resolved_data": {
            "label": [data["label"]],
            "features": data["features"],
            "group": data.get("group"),
            "is_text": data.get("kind") == "text",
        },
        "settings": settings,
        "training_classes": data.get("training_classes", len(data["classes"])),
    }


def _archived(archive: Archive, place: str) -> Json:
    """`data.archived` for the data set whose files are there."""
    base: Json = _taken(archive.json(f"{place}summary.json")) | {"conditions": [], "variants": {}}
    own = base
    for (_, name), folder in _variants(archive.json(f"{place}provenance.json"), place).items():
        taken = _taken(archive.json(f"{folder}/summary.json"))
        if name == BASE:
            base["conditions"].append(own := taken | {"variants": {}})
        else:
            own["variants"][name] = taken
    return base


def settled(archive: Archive, raw: Raw) -> Raw:
    """The config, with the label, features and groups that each experiment was made with."""
    if not (places := _datasets(archive.json("provenance.json"))):
        archived = _archived(archive, "")
        return override(raw, archived["settings"] | {"data.archived": archived})
    sections = raw["datasets"]
    return raw | {
        "datasets": {
            name: sections[name] | {"archived": _archived(archive, places[name])}
            for name in sections
        }
    }


def new_places(archive: Archive, folder: Path) -> dict[str, str]:
    """Each variant's folder in the rerun. It is another if a condition names a data file."""

    def folders(read: Callable[[str], Json]) -> dict[tuple[str, int, str], str]:
        return {
            (place, *key): own
            for place in list(_datasets(read("provenance.json")).values()) or [""]
            for key, own in _variants(read(f"{place}provenance.json"), place).items()
        }

    new = folders(lambda name: json.loads((folder / name).read_bytes()))
    return {old: new.get(key, old) for key, old in folders(archive.json).items()}
