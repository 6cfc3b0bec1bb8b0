"""From params.yaml to a study: its settings, resolved and checked, with its rows."""
