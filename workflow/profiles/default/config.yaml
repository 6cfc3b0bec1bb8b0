# Snakemake finds this through the `profiles` link beside the Snakefile.
scheduler: greedy
# Receipts decide what is stale, so Snakemake's own records must not.
rerun-triggers: mtime
ignore-incomplete: true
# The workflow holds a lock of its own, which a kill does not leave behind.
nolock: true
