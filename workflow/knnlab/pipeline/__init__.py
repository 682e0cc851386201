"""The workflow: the plan, its steps, and all that knows of Snakemake."""
