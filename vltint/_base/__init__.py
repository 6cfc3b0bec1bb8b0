"""Plumbing that every layer uses: errors, files, hashes, paths and devices."""
