# snakemake --profile profiles/slurm, or knnlab run --profile slurm. See docs/cluster.md.
executor: slurm
jobs: 100
cores: 10000 # Of all jobs together. A job asks for 8 at most.
local-cores: 1
latency-wait: 60 # Seconds for which a shared file system may hide a finished job's files.
default-resources:
  runtime: 240 # Minutes. Each rule declares its own threads and memory.
  # slurm_account: my_account
  # slurm_partition: my_partition

# As in profiles/default, which says why.
rerun-triggers: [mtime]
ignore-incomplete: true
scheduler: greedy
