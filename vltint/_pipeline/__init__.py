"""A study's jobs, and the decision which of them must run."""
