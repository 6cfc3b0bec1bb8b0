# The study to build: sample, paper or custom. Any other line overrides it; see docs/settings.md.
format: 1
study: sample
