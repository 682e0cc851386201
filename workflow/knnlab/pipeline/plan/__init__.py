"""From a config to tasks and their keys. Every Snakemake call loads this, so it needs no NumPy."""
