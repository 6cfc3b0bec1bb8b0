"""Streams from the user's files: finding, reading, checking and storing them, and aligning them with the snippets."""
