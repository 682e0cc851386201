"""knnlab: run `snakemake --cores 4`. The settings are in config.yaml, the logic in workflow/knnlab."""

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(str(workflow.current_basedir), "workflow")))

from knnlab.pipeline.driver import Driver

knn = Driver(workflow, config, checkpoints)


report: "workflow/rules/captions/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    """Publish the results in results/<name>/."""
    default_target: True
    input:
        knn.certain_files,
        list_captioned_figures,


include: "workflow/rules/data.smk"
include: "workflow/rules/tuning.smk"
include: "workflow/rules/testing.smk"
include: "workflow/rules/results.smk"
