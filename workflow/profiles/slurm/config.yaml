# snakemake --workflow-profile slurm
executor: slurm
jobs: 64
latency-wait: 60

# A named profile replaces the default one, so its settings stand here too.
scheduler: greedy
rerun-incomplete: true
