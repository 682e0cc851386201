"""Reading config files, merging them with overrides, and checking the result."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from knnlab.config import yaml_text
from knnlab.config.grid import make_grid
from knnlab.config.messages import explain_validation_error
from knnlab.config.resolve import resolve
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import MODEL_KEYS

DEFAULT_FILE = Path("config.yaml")
RawConfig = dict[str, Any]  # A config, or some of its keys, before it has been checked.

# The keys under these sections are config keys themselves, so their dots do not nest.
_SECTIONS_WITH_DOTTED_KEYS = ("ablation.vary.", "ablation.across.")


def read_file(path: Path) -> RawConfig:
    """Return the unchecked content of a config file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(yaml_text.MAX_CHARACTERS + 1)
    except FileNotFoundError:
        raise KnnlabError(
            f"The config {path} does not exist. Check the path, or write one with knnlab init."
        ) from None
    except UnicodeError:
        raise KnnlabError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    return parse_text(text, str(path))


def parse_text(text: str, where: str) -> RawConfig:
    """Return the unchecked content of a config's text. `where` names it in any error."""
    raw = yaml_text.loads(text, where)
    if raw is not None and not isinstance(raw, dict):
        raise KnnlabError(f"{where} is not a config. Write lines of the form key: value.")
    return raw or {}


def flatten_sections(raw: Mapping[str, Any]) -> RawConfig:
    """Return the sections' keys as `section.key`. Data sets and deeper mappings stay whole."""
    flat: RawConfig = {}
    for key, value in raw.items():
        is_section = isinstance(value, Mapping) and "." not in key and key != "datasets"
        if is_section and value:
            flat |= {f"{key}.{name}": item for name, item in value.items()}
        else:
            flat[key] = value
    return flat


def _copy_as_mapping(value: Any, key: str, is_top_level: bool) -> RawConfig:
    """Return a copy of the mapping under a key, so that one of its entries can be set."""
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, str) and not is_top_level:
        # A plain path is short for {file: ...} in a data file, and for {path: ...} in a data set.
        return {"file" if key.endswith("path") else "path": value}
    return {}


def override(raw: RawConfig, changes: Mapping[str, Any]) -> RawConfig:
    """Return a copy of the config with the changes, whose keys may be dotted."""
    result = dict(raw)
    for key, value in flatten_sections(changes).items():
        max_splits = 2 if key.startswith(_SECTIONS_WITH_DOTTED_KEYS) else -1
        *parents, name = key.split(".", max_splits)
        mapping = result
        for parent in parents:
            mapping[parent] = _copy_as_mapping(mapping.get(parent), parent, mapping is result)
            mapping = mapping[parent]
        mapping[name] = value
    return result


def parse_assignments(assignments: Iterable[str]) -> RawConfig:
    """Parse `--set KEY=VALUE` options. Only lists, mappings, quotes and nulls are read as YAML."""
    changes: RawConfig = {}
    for assignment in assignments:
        key, equals_sign, text = assignment.partition("=")
        if not equals_sign:
            raise KnnlabError(f"--set {assignment} has no value. Write --set KEY=VALUE.")
        is_yaml = text.startswith(("[", "{", '"', "'")) or text in ("", "null", "~")
        changes[key.strip()] = yaml_text.loads(text, f"--set {key}") if is_yaml else text
    return changes


def merge_files(files: Iterable[Path], changes: Mapping[str, Any]) -> RawConfig:
    """Merge the files in order, and then the changes. With no file, `config.yaml` is read."""
    paths = list(files)
    if not paths and DEFAULT_FILE.exists():
        paths = [DEFAULT_FILE]
    raw = read_file(paths[0]) if paths else {}
    for path in paths[1:]:
        raw = override(raw, read_file(path))
    return override(raw, changes)


def validate(raw: RawConfig) -> Config:
    """Return the checked config, or raise `KnnlabError` for its first error."""
    try:
        config = Config.model_validate(raw)
    except ValidationError as error:
        raise KnnlabError(explain_validation_error(error.errors()[0])) from None
    resolved = resolve(config)
    grid = make_grid(resolved.model).grid
    if config.cv.folds != "none":
        return config

    if isinstance(resolved.select["cutoff"], dict):
        raise KnnlabError(
            "select.cutoff is learnt from cross-validation, which cv.folds: none turns off. Give "
            "the cut-off as a number, or set cv.folds to one."
        )
    tuned_keys = [f"model.{key}" for key in MODEL_KEYS if len(grid.list_values(key)) > 1]
    if resolved.model["k"] == "sqrt":  # It gives several values once the data's size is known.
        tuned_keys.insert(0, "model.k")
    if tuned_keys:
        raise KnnlabError(
            "cv.folds: none needs a single candidate, because nothing can choose among "
            f"several. Give one value for {' and '.join(tuned_keys)}, or set cv.folds to a number."
        )
    return config


def list_named_files(config: Config) -> list[str]:
    """Return every path that the config itself names. Those of its variants are left out."""
    sources = filter(None, (config.data.path, config.data.test_path, config.predict.path))
    return [path for source in sources for path in (source.file, source.labels_file) if path]
