"""Where things are, relative to the working directory."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
LOGS = RESULTS / "logs"
ARCHIVES = RESULTS / "archive"
HISTORY = RESULTS / ".history"
FRAMES = RESULTS / ".frames"  # The DataFrames that `knnlab.run` was given.
SCRATCH = Path(".snakemake") / "knnlab"  # Nothing here is needed once a run has ended.
MANIFEST = "manifest.json"
