"""A table as LaTeX that fits the page."""
