# Snakemake finds this as profiles/default, beside the Snakefile.
scheduler: greedy
# After a crash, the same command goes on.
rerun-incomplete: true
