"""Loading the config from the files and the values that Snakemake was given."""

import sys
from typing import Any

from knnlab.config.load import merge_files, override, validate
from knnlab.config.schema import Config
from knnlab.config.sources import complete_sources
from knnlab.config.values import convert_to_builtins
from knnlab.pipeline.base60 import restore_ranges


def load_config(
    workflow: Any, config: dict[str, Any], is_module: bool, is_main_process: bool
) -> Config:
    """Return the checked config of the main workflow or of a module.

    Snakemake's YAML loader takes 1:2:21 for 3741, a number in base 60. So the main workflow reads
    its files again. A module has only the values that it is handed, and restores its ranges of k.
    """
    if is_module:
        checked = validate(override({}, convert_to_builtins(restore_ranges(config, workflow))))
        # Another rule may still write the data, and every job must arrive at the same config.
        return complete_sources(checked, finds_files=False)[0]
    settings = workflow.config_settings
    checked = validate(merge_files(settings.configfiles, settings.config or {}))
    completed, notes = complete_sources(checked)
    if notes and is_main_process:
        print(*notes, file=sys.stderr)
    return completed
