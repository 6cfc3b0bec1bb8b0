"""Figures at the size at which they print."""
