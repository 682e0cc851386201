# An output is named by what it depends on, so changed parameters or rule text rerun nothing.
rerun-triggers: [mtime]
# Artifacts appear in one rename. One that exists is whole, even if Snakemake was killed before it
# could note that, so it is not made again.
ignore-incomplete: true
# The default scheduler solves an integer program for every round of jobs.
scheduler: greedy
