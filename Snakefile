"""knnlab: run `snakemake --cores 4`. The settings are in config.yaml, the logic in workflow/knnlab."""

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(workflow.basedir) / "workflow"))

from knnlab.driver import Driver, log, manifest

knn = Driver(workflow, ancient)


report: "workflow/rules/captions/workflow.rst"


wildcard_constraints:
    key="[0-9a-f]{16}",


include: "workflow/rules/data.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    input:
        lambda wildcards: knn.target(checkpoints.sizes),
        lambda wildcards: [with_caption(figure) for figure in knn.figures()],


onstart:
    knn.start()


onsuccess:
    knn.succeed()


onerror:
    knn.fail()
