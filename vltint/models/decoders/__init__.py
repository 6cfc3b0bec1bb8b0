"""Decoders: how the sentences of one video come to know of each other."""
