"""The captioning model."""
