"""All that knows an earlier release. Only the command line and the start of a run import it."""
