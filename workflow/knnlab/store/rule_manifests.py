"""The output of each Snakemake rule: a JSON file that lists the artifacts of the rule's tasks.

The file is named by a digest of those artifacts' keys, and so by all that they depend on. A changed
setting asks for a file of another name, which Snakemake finds missing and makes.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from knnlab.store.artifact import Artifact
from knnlab.store.files import make_key, to_json, write_atomically
from knnlab.store.layout import RULE_MANIFESTS


def _list_folders(artifacts: Iterable[Artifact]) -> list[str]:
    return sorted(artifact.folder.as_posix() for artifact in artifacts)


def name_rule_manifest(rule: str, artifacts: Iterable[Artifact]) -> str:
    """Return the file name of the rule's manifest that lists these artifacts."""
    return f"{rule}-{make_key(_list_folders(artifacts))}.json"


def write_rule_manifest(path: Path, rule: str, artifacts: list[Artifact]) -> None:
    """Write a manifest of the rule's artifacts, which also holds the name that they give it."""
    name = name_rule_manifest(rule, artifacts)
    manifest = {"rule": rule, "name": name, "artifacts": _list_folders(artifacts)}
    write_atomically(path, to_json(manifest))


def give_final_name(path: Path) -> bool:
    """Rename a manifest if it was named before its artifacts were known, and say if it was."""
    with suppress(OSError, ValueError):  # At worst, a later job writes the manifest again.
        final_name = json.loads(path.read_bytes())["name"]
        if final_name != path.name:
            path.replace(path.with_name(final_name))
            return True
    return False


def remove_outdated_rule_manifests() -> None:
    """Remove the manifests that list an artifact which the store no longer has."""
    for path in RULE_MANIFESTS.rglob("*-*.json"):
        with suppress(ValueError, KeyError, TypeError):  # Such a file is not knnlab's.
            folders = map(Path, json.loads(path.read_bytes())["artifacts"])
            if not all(Artifact(folder.parent.name, folder.name).exists() for folder in folders):
                path.unlink()
