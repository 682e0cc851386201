"""The command `knnlab run`."""

import re
from collections import Counter
from pathlib import Path

from knnlab.backend.threads import count_cores
from knnlab.config.datasets import name_by_stems
from knnlab.config.load import merge_files, override, parse_assignments, validate
from knnlab.config.schema import Config
from knnlab.config.sources import complete_sources
from knnlab.config.training_and_test import pair_files
from knnlab.errors import KnnlabError
from knnlab.pipeline import launch
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.progress import get_displayed_step
from knnlab.pipeline.running import run_workflow
from knnlab.pipeline.schedule import Plan
from knnlab.pipeline.standby import Standby
from knnlab.pipeline.step_table import STEPS
from knnlab.text.tables import format_table

_CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
# After any byte order mark, a bracket, or a record that another one follows.
_JSON_ROWS = re.compile(rb"[\x80-\xff]*\s*(\[|\{.*?\}\s*\n\{)", re.DOTALL)
_SAMPLED_BYTES = 2**20
# With an option that starts so, Snakemake does something other than run, and prints the answer.
_NON_RUNNING_OPTIONS = (
    "--d3dag",
    "--dag",
    "--delete",
    "--detailed-summary",
    "--dry",
    "--filegraph",
    "--help",
    "--lint",
    "--list",
    "--report",
    "--rulegraph",
    "--summary",
    "--unlock",
    "--version",
    "-h",
    "-l",
    "-n",
)


def _is_config(path: Path) -> bool:
    """Return whether a file is a config. JSON is data if it is an array, or several records."""
    suffix = path.suffix.lower()
    if suffix != ".json" or not path.is_file():
        return suffix in _CONFIG_SUFFIXES
    with path.open("rb") as file:
        return not _JSON_ROWS.match(file.read(_SAMPLED_BYTES).replace(b"\0", b""))


def _build_config(files: list[str], assignments: list[str]) -> Config:
    """Return the config from a config file, from data files, or else from config.yaml."""
    overrides = parse_assignments(assignments)
    config_files = list(filter(_is_config, map(Path, files)))
    if config_files and len(files) > 1:
        raise KnnlabError(
            "Give either one config or data files. A config lists several under datasets."
        )
    if config_files or not files:
        return validate(merge_files(config_files, overrides))
    # A config.yaml that lies here belongs to another table, so it is not read.
    if len(files) == 1:
        return validate(override({"data": {"path": files[0]}}, overrides))
    if len(files) == 2:
        paired = pair_files(files[0], files[1], overrides)
        if paired:
            config, notes = paired
            print(*notes)
            return config
    return validate(override({"datasets": name_by_stems(files)}, overrides))


def _describe_dry_run(plan: Plan) -> str:
    """Return the text that says how many tasks of each step would run, and how many be reused."""
    n_pending = Counter(map(get_displayed_step, plan.list_pending_tasks()))
    if not n_pending:
        return f"Nothing would run: results/{plan.name}/ is up to date, and every step is reused."
    finished_tasks = [task for task in plan.tasks.values() if task.artifact.exists()]
    n_reused = Counter(map(get_displayed_step, finished_tasks))
    running_steps = [name for name in STEPS if n_pending[name]]
    reused_steps = [name for name in STEPS if n_reused[name] and not n_pending[name]]
    rows = [
        [name, str(n_pending[name] or "-"), str(n_reused[name] or "-"), step.description]
        for name, step in STEPS.items()
        if n_pending[name] or n_reused[name]
    ]
    lines = [
        f"Would run: {', '.join(running_steps)}.",
        f"Reused as they are: {', '.join(reused_steps) or 'none'}.",
        "",
        format_table([["step", "to run", "reused", ""], *rows], left=(0, 3)),
    ]
    if plan.waiting:
        lines.append("\nThe later numbers may change once the data has been read and split.")
    return "\n".join(lines)


def run_experiment(
    files: list[str],
    assignments: list[str],
    cores: int | None,
    dry_run: bool,
    profile: str | None,
    snakemake_options: list[str],
    standby: Standby,
) -> None:
    """Run the experiment and print its summary. Each assignment is a text `KEY=VALUE`."""
    config, notes = complete_sources(_build_config(files, assignments))
    if notes:
        print(*notes)
    if profile:
        bundled_profile = launch.HOME / "profiles" / profile
        if bundled_profile.is_dir():
            profile = str(bundled_profile)
        snakemake_options = ["--profile", profile, *snakemake_options]
        cores = cores or launch.choose_profile_cores(profile)
    else:
        cores = cores or count_cores()
    if any(option.startswith(_NON_RUNNING_OPTIONS) for option in snakemake_options):
        raise SystemExit(launch.call_snakemake(config, cores, snakemake_options))
    if dry_run:
        print(_describe_dry_run(make_plan(config)))
        return
    plan = run_workflow(config, cores, snakemake_options, standby)
    if plan.marker.exists():
        print(f"\n{plan.read_summary_text()}", end="")
