"""Captioning videos that have no annotations."""
