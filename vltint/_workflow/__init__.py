"""What the Snakemake rules in workflow/ call."""
