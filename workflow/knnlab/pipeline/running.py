"""A whole run, as `knnlab run` and `knnlab.run` start it."""

from functools import partial
from pathlib import Path

from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline import launch
from knnlab.pipeline.failures import explain_failure
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.progress import follow
from knnlab.pipeline.schedule import Plan
from knnlab.store import lock
from knnlab.store.digests import handed_down


def run_workflow(config: Config, cores: int | None, options: list[str]) -> Plan:
    """Bring the config's results up to date, showing progress. `options` go to Snakemake."""
    plan = make_plan(config)
    if plan.is_published() and not options:
        print(f"Nothing to run: results/{plan.name}/ is up to date.")
        return plan
    replan = partial(make_plan, config, digests=plan.digests)
    with lock.held("launch"), handed_down(plan.digests):
        lock.require_free()
        with launch.start_snakemake(config, cores, options) as (process, log):
            follow(process, log, plan, replan)
    if process.returncode:
        raise KnnlabError(explain_failure(process.returncode, log, Path()))
    plan = replan()
    if not plan.marker.exists() and not options:
        raise KnnlabError(
            "The data, a library or knnlab itself changed while the run started. Run again."
        )
    return plan
