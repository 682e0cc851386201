"""A whole run, as `knnlab run` and `knnlab.run` start it."""

from functools import partial
from pathlib import Path

from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline import launch
from knnlab.pipeline.failures import explain_failure
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.progress import show_progress
from knnlab.pipeline.schedule import Plan
from knnlab.pipeline.standby import Standby
from knnlab.store import lock
from knnlab.store.digests import share_digests


def run_workflow(
    config: Config, cores: int | None, snakemake_options: list[str], standby: Standby
) -> Plan:
    """Bring the config's results up to date while showing progress, and return the final plan."""
    plan = make_plan(config)
    if plan.is_published() and not snakemake_options:
        print(f"Nothing to run: results/{plan.name}/ is up to date.")
        return plan
    plan_again = partial(make_plan, config, digests=plan.digests)
    with lock.hold("launch"), share_digests(plan.digests):
        lock.require_free()
        # An option may send the jobs to a cluster, or change which of them run.
        tasks = [] if snakemake_options else plan.list_pending_tasks()
        snakemake = launch.start_snakemake(standby, config, cores, snakemake_options, tasks=tasks)
        with snakemake as (process, log):
            show_progress(process, log, plan, plan_again)
    if process.returncode:
        raise KnnlabError(explain_failure(process.returncode, log, Path()))
    plan = plan_again()
    if not plan.marker.exists() and not snakemake_options:  # An option such as --until stops early.
        raise KnnlabError(
            "The data, a library or knnlab itself changed while the run started. Run again."
        )
    return plan
