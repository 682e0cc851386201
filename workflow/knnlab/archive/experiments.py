"""An archive's experiments: what each was made with, and where a rerun puts its results."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from knnlab.archive.contents import CONFIG, Archive
from knnlab.archive.migration import Migration
from knnlab.config.datasets import configure_datasets
from knnlab.config.load import RawConfig, list_named_files, parse_text, validate
from knnlab.config.schema import Archived, Config
from knnlab.config.variants import apply_archived, list_conditions, list_variants
from knnlab.constants import BASE
from knnlab.encoders.files import are_same_encoder, identify
from knnlab.errors import KnnlabError
from knnlab.records.encoding import EncoderIdentity, EncoderSource
from knnlab.records.splitting import RowOrder
from knnlab.schema.resolved import ResolvedData
from knnlab.store.files import Json
from knnlab.text.phrases import make_printable

_ONLY_DATASET = ""  # The name of the data set in a study without `datasets`.


@dataclass
class _Experiment:
    """One experiment's summary. A base also has its conditions, and a condition its variants."""

    summary: Json
    resolved_data: ResolvedData | None = None  # An older archive lacks it until it is migrated.
    positive: str | None = None
    conditions: list["_Experiment"] = field(default_factory=list)
    variants: dict[str, "_Experiment"] = field(default_factory=dict)

    @classmethod
    def read(cls, archive: Archive, folder: str) -> "_Experiment":
        """Return the experiment whose summary is in that folder of the published files."""
        summary = archive.json(f"{folder}summary.json")
        data = summary["data"]
        # Before knnlab 0.3.0, only the scores of a test set named the positive class.
        positive = data.get("positive", (summary.get("test") or {}).get("positive_class"))
        resolved = data.get("resolved")
        resolved_data = ResolvedData.from_json(resolved) if resolved else None
        return cls(summary, resolved_data, positive)

    def list_encoders(self) -> list[EncoderIdentity]:
        """Return the pretrained encoders that this experiment, its conditions or variants tried."""
        encoders = [EncoderIdentity(**each) for each in self.summary["data"].get("encoders", [])]
        for experiment in [*self.conditions, *self.variants.values()]:
            encoders += experiment.list_encoders()
        return encoders

    def to_archived(self, find_encoder: Callable[[EncoderIdentity], EncoderSource]) -> Archived:
        """Return the value of `data.archived` that replays this experiment."""
        data = self.summary["data"]
        tried = self.summary.get("tried") or {}  # Format 1 had no presets, and so lacks it.
        settings = {
            f"{section}.{key}": value
            for section in ("model", "select")
            for key, value in tried.get(section, {}).items()
        }
        if self.positive is not None:
            settings["data.positive"] = self.positive
        return Archived(
            encoders={identity.name: find_encoder(identity) for identity in self.list_encoders()},
            resolved_data=self.resolved_data,
            settings=settings,
            # Before knnlab 0.3.0, the classes of the test rows counted in tuning.
            training_classes=data.get("training_classes", len(data["classes"])),
            order=self._get_order(),
            conditions=[condition.to_archived(find_encoder) for condition in self.conditions],
            variants={
                name: variant.to_archived(find_encoder) for name, variant in self.variants.items()
            },
        )

    def _get_order(self) -> RowOrder:
        """Return what was found of the rows' order. Before knnlab 0.3.0, nothing was."""
        data = self.summary["data"]
        time = data.get("time") or {}
        return RowOrder(time.get("column"), time.get("automatic", False), data.get("serial", False))


def read_config(archive: Archive) -> RawConfig:
    """Return the archive's config as it is written, before any validation."""
    text = archive.read(CONFIG).decode(errors="replace")
    return parse_text(text, f"{archive.path}, {CONFIG}")


class ArchivedExperiments:
    """The experiments of an archive. One whose config names a file outside it is refused."""

    def __init__(self, archive: Archive, encoder_folders: Sequence[Path] = ()) -> None:
        self._archive = archive
        self._supplied_encoders = [
            identify(folder, str(folder.resolve()), revision=None) for folder in encoder_folders
        ]
        self._raw = read_config(archive)
        with self._refuse_malformed():
            folders = _find_dataset_folders(archive.json("provenance.json"))
            self._bases = {name: _read_base(archive, folder) for name, folder in folders.items()}
            self._refuse_other_encoders()
            self._configs = list(self._pair_with_configs())
        for _, config in self._configs:
            for path in list_named_files(config):
                if path not in archive.data:
                    raise archive.error(
                        f"its config names {make_printable(path)}, which is not one of its data "
                        "files, so it is not run."
                    )

    def make_config(self, folder: Path) -> Config:
        """Return the config that replays the experiments on the data unpacked in `folder`."""
        migration = Migration(folder)
        with self._refuse_malformed():
            for experiment, config in self._configs:
                if experiment and not experiment.resolved_data:
                    self._migrate(experiment, config, migration)
            return self._build_config()

    def _find_encoder(self, identity: EncoderIdentity) -> EncoderSource:
        """Return the user's folder with that encoder, or the Hub's. No archived path is opened."""
        for supplied in self._supplied_encoders:
            if are_same_encoder(supplied, identity):
                return EncoderSource(identity.name, identity, folder=supplied.name)
        if identity.revision:
            return EncoderSource(identity.name, identity)
        encoder = f"{make_printable(identity.name)} (SHA-256 {identity.weights_sha256[:12]}…)"
        raise self._archive.error(
            f"it was made with the encoder {encoder}. Name the folder that holds it with "
            "--encoder FOLDER."
        )

    def _refuse_other_encoders(self) -> None:
        """Stop if one of the user's folders holds none of the archive's encoders."""
        archived = [identity for base in self._bases.values() for identity in base.list_encoders()]
        for supplied in self._supplied_encoders:
            if not any(are_same_encoder(supplied, identity) for identity in archived):
                raise self._archive.error(
                    "none of its encoders has the weights and settings that are in "
                    f"{make_printable(supplied.name)}. Name another folder with --encoder."
                )

    def _migrate(self, experiment: _Experiment, config: Config, migration: Migration) -> None:
        """Work out from the data what an older release did not record of an experiment."""
        recorded = experiment.summary["data"]
        try:
            resolved = migration.resolve_data(config, recorded)
            experiment.resolved_data = resolved
            lacks_positive = experiment.positive is None and config.data.positive is None
            if lacks_positive and len(recorded["classes"]) == 2:
                experiment.positive = migration.find_rarer_class(config, resolved.schema)
        except KnnlabError as error:
            raise self._archive.error(
                f"repeating it failed. {error} Its data may be read differently now; CHANGELOG.md "
                "says how."
            ) from None

    @contextmanager
    def _refuse_malformed(self) -> Iterator[None]:
        """Report any error in the block that is not knnlab's as a malformed archive."""
        try:
            yield
        except KnnlabError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._archive.error(
                "its config and its results are not as knnlab writes them."
            ) from None

    def _build_config(self) -> Config:
        if _ONLY_DATASET in self._bases:
            return validate(
                apply_archived(
                    self._raw, self._bases[_ONLY_DATASET].to_archived(self._find_encoder)
                )
            )
        sections = {
            name: section
            | {"archived": self._bases[name].to_archived(self._find_encoder).model_dump_json()}
            for name, section in self._raw["datasets"].items()
        }
        return validate(self._raw | {"datasets": sections})

    def _pair_with_configs(self) -> Iterator[tuple[_Experiment | None, Config]]:
        """Yield each experiment that the config asks for, or None if it has no results."""
        study = self._build_config()
        for name, config in (configure_datasets(study) or {_ONLY_DATASET: study}).items():
            base = self._bases[name]
            yield base, config
            for number, condition in enumerate(list_conditions(config)):
                parent = base
                if condition.changes:
                    parent = base.conditions[number]
                    yield parent, condition.config
                for variant in list_variants(condition, parent.summary["data"]["features"]):
                    yield parent.variants.get(variant.name), variant.config


def _find_dataset_folders(provenance: Json) -> dict[str, str]:
    """Return the folder of each data set's results, by its name."""
    entries = provenance.get("datasets", [])
    folders = {entry["name"]: f"datasets/{entry['folder']}/" for entry in entries}
    return folders or {_ONLY_DATASET: ""}


def _find_variant_folders(provenance: Json, dataset_folder: str) -> dict[tuple[int, str], str]:
    """Return each variant's folder, by its condition's number and its name."""
    folders = {}
    for entry in provenance["variants"]:
        condition = entry.get("condition", 0)  # Format 1 has no conditions.
        name = entry.get("variant", entry["name"])
        folders[condition, name] = f"{dataset_folder}variants/{entry['folder']}"
    return folders


def _read_base(archive: Archive, dataset_folder: str) -> _Experiment:
    """Return a data set's base experiment, with its conditions and variants."""
    base = _Experiment.read(archive, dataset_folder)
    parent = base
    provenance = archive.json(f"{dataset_folder}provenance.json")
    for (_, name), folder in _find_variant_folders(provenance, dataset_folder).items():
        experiment = _Experiment.read(archive, f"{folder}/")
        if name == BASE:  # It starts a condition, whose variants follow.
            base.conditions.append(experiment)
            parent = experiment
        else:
            parent.variants[name] = experiment
    return base


def map_variant_folders(archive: Archive, results: Path) -> dict[str, str]:
    """Map each variant's archived folder to its folder among the rerun's `results`.

    They differ if a condition names a data file, since an archive gives its files other paths.
    """

    def list_folders(read_json: Callable[[str], Json]) -> dict[tuple[str, int, str], str]:
        folders = {}
        for dataset in _find_dataset_folders(read_json("provenance.json")).values():
            provenance = read_json(f"{dataset}provenance.json")
            for (condition, name), folder in _find_variant_folders(provenance, dataset).items():
                folders[dataset, condition, name] = folder
        return folders

    new_folders = list_folders(lambda name: json.loads((results / name).read_bytes()))
    return {old: new_folders.get(key, old) for key, old in list_folders(archive.json).items()}
