"""Annotations, predictions and video folders, as users supply them."""
