"""All that knows an earlier release. Only the command line and the Snakefile import it."""
