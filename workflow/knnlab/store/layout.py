"""The folders that knnlab writes to, relative to the working directory."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"  # It has a folder for each step, with a folder for each artifact.
RULE_MANIFESTS = STORE / "manifests"  # The outputs of the Snakemake rules.
VECTORS = STORE / "vectors"  # What each pretrained encoder has made of each document or image.
LOGS = RESULTS / "logs"
ARCHIVES = RESULTS / "archive"
HISTORY = RESULTS / ".history"
FRAMES = RESULTS / ".frames"  # The DataFrames that `knnlab.run` was given.
SCRATCH = Path(".snakemake") / "knnlab"  # Nothing here is needed once a run has ended.
MANIFEST = "manifest.json"  # The file in each artifact's folder that describes the artifact.
