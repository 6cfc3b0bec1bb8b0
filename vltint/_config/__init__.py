"""Settings: their schema, and reading them from YAML."""
