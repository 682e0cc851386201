"""From config files and overrides to a checked `Config`."""

import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from knnlab.config import yaml_text
from knnlab.config.grid import make_grid
from knnlab.config.resolve import resolve
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import MODEL_KEYS
from knnlab.text.phrases import make_printable, suggest_spelling

DEFAULT_FILE = Path("config.yaml")
Raw = dict[str, Any]


def _all_keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        for kind in get_args(field.annotation) or [field.annotation]:
            if isinstance(kind, type) and issubclass(kind, BaseModel) and kind is not model:
                keys += _all_keys(kind, f"{prefix}{name}.")
    return keys


KEYS = _all_keys(Config)


def read_file(path: Path) -> Raw:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(yaml_text.LONGEST + 1)
    except FileNotFoundError:
        raise KnnlabError(
            f"The config {path} does not exist. Check the path, or write one with knnlab init."
        ) from None
    except UnicodeError:
        raise KnnlabError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    return parse_text(text, str(path))


def parse_text(text: str, where: str) -> Raw:
    raw = yaml_text.loads(text, where)
    if raw is not None and not isinstance(raw, dict):
        raise KnnlabError(f"{where} is not a config. Write lines of the form key: value.")
    return raw or {}


def dotted(raw: Mapping[str, Any]) -> Raw:
    """The sections' keys as `section.key`. Data sets and deeper mappings stay whole."""
    flat: Raw = {}
    for key, value in raw.items():
        if isinstance(value, Mapping) and "." not in key and value and key != "datasets":
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def override(raw: Raw, changes: Mapping[str, Any]) -> Raw:
    """A copy of `raw` with the changes, whose keys may be dotted."""
    result = dict(raw)
    for key, value in dotted(changes).items():
        has_dotted_keys = key.startswith(("ablation.vary.", "ablation.across."))
        *parents, last = key.split(".", 2 if has_dotted_keys else -1)
        level = result
        for depth, parent in enumerate(parents, 1):
            old = level.get(parent)
            if isinstance(old, str) and depth > 1:  # A path that stands for a mapping.
                old = {"file" if parent.endswith("path") else "path": old}
            level[parent] = dict(old) if isinstance(old, dict) else {}
            level = level[parent]
        level[last] = value
    return result


def parse_assignments(assignments: Iterable[str]) -> Raw:
    """`--set KEY=VALUE` options as dotted keys. Only lists, mappings and quotes are YAML."""
    changes: Raw = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise KnnlabError(f"--set {assignment} has no value. Write --set KEY=VALUE.")
        is_yaml = text.startswith(("[", "{", '"', "'")) or text in ("", "null", "~")
        changes[key.strip()] = yaml_text.loads(text, f"--set {key}") if is_yaml else text
    return changes


def gather(files: Iterable[Path], changes: Mapping[str, Any]) -> Raw:
    """The named files merged in order. `config.yaml` is read only when none is named."""
    named = list(files) or ([DEFAULT_FILE] if DEFAULT_FILE.exists() else [])
    raw = read_file(named[0]) if named else {}
    for path in named[1:]:
        raw = override(raw, read_file(path))
    return override(raw, changes)


def validate(raw: Raw) -> Config:
    try:
        config = Config.model_validate(raw)
    except ValidationError as error:
        raise KnnlabError(_message(error.errors()[0])) from None
    resolved = resolve(config)
    grid = make_grid(resolved.model).grid
    cutoff = resolved.select["cutoff"]
    if config.cv.folds == "none" and isinstance(cutoff, dict):
        raise KnnlabError(
            "select.cutoff is learnt from cross-validation, which cv.folds: none turns off. Give "
            "the cut-off as a number, or set cv.folds to one."
        )
    several = [f"model.{key}" for key in MODEL_KEYS if len(grid.list_values(key)) > 1]
    several = ["model.k", *several] if resolved.model["k"] == "sqrt" else several
    if config.cv.folds == "none" and several:
        raise KnnlabError(
            "cv.folds: none needs a single candidate, because nothing can choose among "
            f"several. Give one value for {' and '.join(several)}, or set cv.folds to a number."
        )
    return config


def unknown_key(key: str) -> str:
    if key in KEYS:
        section, _, rest = key.partition(".")
        return f"Write {key} as two lines: '{section}:' and, indented below it, '{rest}: ...'."
    parent, _, last = key.rpartition(".")
    siblings = {k.rpartition(".")[2]: k for k in KEYS if k.rpartition(".")[0] == parent}
    misplaced = [k for k in KEYS if k.count(".") <= 1 and k.rpartition(".")[2] == last]
    if misplaced:
        hint = f" Did you mean {' or '.join(misplaced)}?"
    elif near := suggest_spelling(last, siblings):
        hint = near.replace("mean ", f"mean {parent}." if parent else "mean ")
    else:
        hint = (
            f" The keys here are {', '.join(siblings)}."
            if siblings
            else suggest_spelling(key, KEYS)
        )
    return f"{make_printable(key)} is not a config key.{hint}"


def _message(error: ErrorDetails) -> str:
    key = ".".join(str(part) for part in error["loc"] if not isinstance(part, int))
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind == "extra_forbidden":
        return unknown_key(key)
    if kind == "missing":
        return f"{key} is missing. Add it."
    reason = str(context["error"]) if kind == "value_error" else error["msg"]
    if kind == "value_error" and isinstance(value, dict) and "." not in key:
        return reason  # A rule over several keys, which names them itself.
    hint = ""
    if kind == "literal_error":
        choices = context["expected"].replace("'", "").replace(" or ", ", ")
        reason, hint = f"use one of {choices}", suggest_spelling(str(value), choices.split(", "))
    elif kind in ("model_type", "dict_type"):
        reason = "it holds keys of its own, each on an indented line"
    reason = reason.replace("Input should", "it must").replace("List should", "it must")
    shown = "empty" if value is None else make_printable(reprlib.repr(value))
    return f"{key} cannot be {shown}: {reason.split(', unable')[0]}.{hint}"


def data_files(config: Config) -> list[str]:
    """Every path that the config itself names, its variants aside."""
    sources = filter(None, (config.data.path, config.data.test_path, config.predict.path))
    return [path for source in sources for path in (source.file, source.labels_file) if path]
