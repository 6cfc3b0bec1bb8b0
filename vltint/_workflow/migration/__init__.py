"""Opening a workspace of version 0.1, which kept receipts of its own in place of Snakemake's records."""
