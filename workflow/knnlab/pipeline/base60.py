"""Restoring the ranges of k that Snakemake's YAML loader has read as numbers in base 60.

To that loader, an unquoted `k: 1:2:21` is 3741. A module is handed only such values, and does not
know which part of which file they came from. So the files are parsed again with a loader that
remembers how these numbers were written, and the module's mappings are looked for, by identity,
in the config of the Snakefiles that use it.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from knnlab.errors import KnnlabError


class _Base60(int):
    """A number that YAML has read in base 60, with the `text` that it was written as."""

    text: str


class _Loader(yaml.FullLoader):
    """The loader that Snakemake uses, except that it gives `_Base60` for a number in base 60."""


def _construct_int(loader: _Loader, node: yaml.ScalarNode) -> int:
    """Convert a node that YAML takes for a whole number, which a quoted one never is."""
    number = loader.construct_yaml_int(node)
    if ":" not in node.value:
        return number
    base60 = _Base60(number)
    base60.text = node.value
    return base60


_Loader.add_constructor("tag:yaml.org,2002:int", _construct_int)


def _read_config_files(workflow: Any) -> dict[str, Any]:
    """Merge the workflow's config files as Snakemake does: those of the command line win."""
    merged: dict[str, Any] = {}
    for path in [*workflow.configfiles, *workflow.config_settings.configfiles]:
        text = Path(path).read_text(encoding="utf-8")
        try:
            content = json.loads(text)
        except ValueError:
            content = yaml.load(text, Loader=_Loader)
        update_config(merged, content)
    return merged


def _pair_mappings(loaded: Any, written: Any) -> Iterator[tuple[int, dict[Any, Any]]]:
    """Yield the `id` of each mapping in Snakemake's config, and that mapping in the files."""
    if isinstance(loaded, dict) and isinstance(written, dict):
        yield id(loaded), written
        for key in loaded.keys() & written.keys():
            yield from _pair_mappings(loaded[key], written[key])
    elif isinstance(loaded, list) and isinstance(written, list):
        for loaded_item, written_item in zip(loaded, written, strict=False):
            yield from _pair_mappings(loaded_item, written_item)


def _find_base60_numbers(value: Any) -> Iterator[_Base60]:
    """Yield the numbers in base 60 at any depth of a parsed value."""
    if isinstance(value, _Base60):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_base60_numbers(item)


def _restore_k(k: Any, written_k: Any, suspects: list[_Base60]) -> Any:
    """Return a k, or a list of them, with the text of each range that the files gave for it.

    A number that is not the files' was set by Python code. It is refused if it equals one of the
    `suspects`, the files' numbers in base 60, because it may or may not be a copy of that one.
    """
    if isinstance(k, list):
        if not isinstance(written_k, list) or len(written_k) != len(k):
            written_k = [None] * len(k)
        return [_restore_k(*pair, suspects) for pair in zip(k, written_k, strict=True)]
    if not isinstance(k, int):
        return k
    if k == written_k:
        return written_k.text if isinstance(written_k, _Base60) else k
    for number in suspects:
        if k == number:
            raise KnnlabError(
                f"k is {k}, which is also how Snakemake reads {number.text} in your config file. "
                f'Write "{number.text}" there, in quotes.'
            )
    return k


def restore_ranges(config: dict[str, Any], workflow: Any) -> dict[str, Any]:
    """Return a copy of a module's config in which each k that was an unquoted range is text."""
    written_config = _read_config_files(workflow)
    suspects = list(_find_base60_numbers(written_config))
    written_mappings: dict[int, dict[Any, Any]] = {}
    for modifier in workflow.modifier_stack:  # There is one for each Snakefile that is being read.
        written_mappings.update(_pair_mappings(modifier.globals["config"], written_config))

    def restore(value: Any) -> Any:
        if isinstance(value, list):
            return [restore(item) for item in value]
        if not isinstance(value, dict):
            return value
        written = written_mappings.get(id(value), {})
        restored = {}
        for key, item in value.items():
            if str(key).rpartition(".")[2] == "k":
                restored[key] = _restore_k(item, written.get(key), suspects)
            else:
                restored[key] = restore(item)
        return restored

    restored_config: dict[str, Any] = restore(config)
    return restored_config
