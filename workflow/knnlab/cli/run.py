"""`knnlab run`."""

from collections import Counter
from pathlib import Path

from knnlab.backend.threads import count_cores
from knnlab.config.datasets import named_by_stems
from knnlab.config.load import gather, override, parse_assignments, validate
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline import launch
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.progress import DOINGS
from knnlab.pipeline.running import run_workflow
from knnlab.pipeline.schedule import Plan
from knnlab.text.tables import format_table

# With these, Snakemake does something other than run, and its own output is the answer.
_NOT_A_RUN = (
    *("--unlock", "--report", "--dag", "--rulegraph", "--filegraph", "--d3dag", "--list"),
    *(
        "--summary",
        "--detailed-summary",
        "--lint",
        "--delete",
        "--help",
        "--version",
        "--dry",
        "-n",
        "-l",
        "-h",
    ),
)


def _config(files: list[str], assignments: list[str]) -> Config:
    changes = parse_assignments(assignments)
    configs = [
        Path(file) for file in files if Path(file).suffix.lower() in (".yaml", ".yml", ".json")
    ]
    if configs and len(files) > 1:
        raise KnnlabError(
            "Give either one config or data files. A config lists several under datasets."
        )
    if configs or not files:
        return validate(gather(configs, changes))
    # A config.yaml that lies here belongs to another table, so it is not read.
    raw = {"datasets": named_by_stems(files)} if files[1:] else {"data": {"path": files[0]}}
    return validate(override(raw, changes))


def _forecast(plan: Plan) -> str:
    to_run = Counter(task.step for task in plan.to_run())
    if not to_run:
        return f"Nothing would run: results/{plan.name}/ is up to date, and every step is reused."
    reused = Counter(task.step for task in plan.tasks.values() if task.artifact.exists())
    rows = [
        [step, str(to_run[step] or "-"), str(reused[step] or "-"), text]
        for step, text in DOINGS.items()
        if to_run[step] or reused[step]
    ]
    lines = [
        f"Would run: {', '.join(step for step in DOINGS if to_run[step])}.",
        (
            "Reused as they are:"
            f" {', '.join(s for s in DOINGS if reused[s] and not to_run[s]) or 'none'}."
        ),
        "",
        format_table([["step", "to run", "reused", ""], *rows], left=(0, 3)),
    ]
    if plan.waiting:
        lines.append("\nThe later numbers may change once the data has been read and split.")
    return "\n".join(lines)


def run(
    files: list[str],
    assignments: list[str],
    cores: int | None,
    dry_run: bool,
    profile: str | None,
    options: list[str],
) -> None:
    """Run the experiment and print its summary. `options` go to Snakemake."""
    config = _config(files, assignments)
    if profile:
        bundled_profile = launch.HOME / "profiles" / profile
        if bundled_profile.is_dir():
            profile = str(bundled_profile)
        options = ["--profile", profile, *options]
        cores = cores or launch.profile_cores(profile)
    else:
        cores = cores or count_cores()
    if any(option.startswith(_NOT_A_RUN) for option in options):
        raise SystemExit(launch.call_snakemake(config, cores, options))
    if dry_run:
        print(_forecast(make_plan(config)))
        return
    plan = run_workflow(config, cores, options)
    if plan.marker.exists():
        print(f"\n{plan.summary_text()}", end="")
