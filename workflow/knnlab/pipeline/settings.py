"""The config, from what Snakemake was given."""

import re
from pathlib import Path
from typing import Any

from knnlab.config.load import gather, override, validate
from knnlab.config.schema import Config
from knnlab.config.values import plain

_RANGE = re.compile(r"\b[1-9]\d*(?::[0-5]?\d){1,2}\b")


def _ranges_restored(value: Any, ranges: dict[int, str], is_k: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: _ranges_restored(item, ranges, str(key).rpartition(".")[2] == "k")
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_ranges_restored(item, ranges, is_k) for item in value]
    return ranges.get(value, value) if is_k else value


def config_of(workflow: Any, config: dict[str, Any], is_module: bool) -> Config:
    """Snakemake's YAML loader takes 1:2:21 for 3741, a number in base 60.

    So the main workflow reads its files again. A module has only the values that it is handed, and
    gets such a k back from the text of the files.
    """
    if not is_module:
        given = workflow.config_settings
        return validate(gather(given.configfiles, given.config or {}))
    files = [path for path in map(Path, workflow.configfiles) if path.is_file()]
    ranges = {
        sum(int(part) * 60**place for place, part in enumerate(reversed(text.split(":")))): text
        for file in files
        for text in _RANGE.findall(file.read_text(encoding="utf-8-sig"))
    }
    return validate(override({}, _ranges_restored(plain(config), ranges)))
