"""Runs that take no Snakemake, but leave the outputs that its rules would."""

from helpers import config_of, performed
from knnlab.pipeline.plan.study import make_plan
from knnlab.store.layout import RULE_MANIFESTS
from knnlab.store.rule_manifests import name_rule_manifest, write_rule_manifest


def run_with_rule_outputs(settings):
    """Publish a run and write its rules' manifests. Return how many tasks of each rule ran."""
    n_tasks = performed(settings)
    for rule, artifacts in make_plan(config_of(settings)).group_artifacts().items():
        write_rule_manifest(RULE_MANIFESTS / name_rule_manifest(rule, artifacts), rule, artifacts)
    return n_tasks
