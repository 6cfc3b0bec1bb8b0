"""A job's code as a param. Snakemake sees a rule's command, and none of the code that the command runs."""
