"""The workflow: its plan, its steps, and the code that connects them to Snakemake."""
