"""Where things are, relative to the working directory."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
LOGS = RESULTS / "logs"
ARCHIVES = RESULTS / "archive"
HISTORY = RESULTS / ".history"
SCRATCH = Path(".snakemake") / "knnlab"  # Nothing here is needed once a run has ended.
MANIFEST = "manifest.json"


def log_of(step: str, key: str) -> Path:
    return LOGS / step / f"{key}.log"
