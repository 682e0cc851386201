"""The data sets that a `datasets` section names, each as a config of its own."""

from collections.abc import Callable
from pathlib import PurePath

from pydantic import ValidationError

from knnlab.config.load import RawConfig, list_named_files, override, validate
from knnlab.config.names import get_stem, make_study_name
from knnlab.config.schema import Archived, Config
from knnlab.config.variants import (
    apply_archived,
    list_conditions,
    list_variants,
    prefix_errors,
    require_new_test_file,
)
from knnlab.errors import KnnlabError
from knnlab.limits import check_limit
from knnlab.text.phrases import make_printable


def format_dataset_prefix(name: str) -> str:
    """Return what a message starts with when it concerns one data set."""
    return f"Data set '{make_printable(name)}': "


def name_by_stems(files: list[str]) -> RawConfig:
    """Return a `datasets` section that names each file by its stem, or else its name or path."""
    namers: list[Callable[[str], str]] = [
        get_stem,
        lambda file: PurePath(file).name,
        lambda file: PurePath(file).as_posix(),
    ]
    for name_file in namers:
        section = {name_file(file): {"path": file} for file in files}
        if len(section) == len(files):
            return section
    raise KnnlabError("A data file is named twice. Name each once.")


def configure_datasets(config: Config) -> dict[str, Config]:
    """Return each data set's config by its name, or nothing if there is no `datasets` section."""
    sections = config.datasets or {}
    check_limit("data sets", len(sections), "datasets")
    shared = config.model_dump(exclude={"datasets"})
    configs = {}
    for name, section in sections.items():
        with prefix_errors(format_dataset_prefix(name)):
            configs[name] = _configure_dataset(config, shared, name, section)
    return configs


def _configure_dataset(study: Config, shared: RawConfig, name: str, section: RawConfig) -> Config:
    """Return the keys that the data sets share, with those of one data set's section."""
    changes = {
        f"data.{key}": value
        for key, value in section.items()
        if key not in ("generate", "archived")
    }
    require_new_test_file(study, changes)
    raw = override(shared, changes | {"name": make_study_name(name)})
    if "generate" in section:
        raw = override(raw, {"generate": section["generate"] or shared["generate"]})
    if "archived" in section:
        raw = apply_archived(raw, _parse_archived(section["archived"]))
    config = validate(raw)
    has_path = bool(config.data.path)
    is_generated = "generate" in section
    if has_path == is_generated:
        raise KnnlabError("give it either a path, or generate with the generator's keys.")
    return config


def _parse_archived(text: str) -> Archived:
    """Parse a data set's `archived`. It is JSON, because a section turns all values into text."""
    try:
        return Archived.model_validate_json(text)
    except ValidationError:
        raise KnnlabError("the key archived is set by knnlab verify. Remove it.") from None


def list_experiments(config: Config) -> list[Config]:
    """Return the config of every experiment that can be known before the data is read."""
    configs = []
    base_of_dataset = configure_datasets(config) or {"": config}  # A lone data set has no name.
    for name, base in base_of_dataset.items():
        with prefix_errors(format_dataset_prefix(name) if name else ""):
            configs.append(base)
            for condition in list_conditions(base):
                configs.append(condition.config)
                configs += [variant.config for variant in list_variants(condition, [])]
    return configs


def list_data_files(configs: list[Config]) -> list[str]:
    """Return the sorted paths of the data files that any of the configs names."""
    return sorted({file for config in configs for file in list_named_files(config)})
