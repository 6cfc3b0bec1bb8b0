# Snakemake owns the graph and decides what is stale; DVC versions what it makes.
# So every stage is always entered, and no output is deleted beforehand.
stages:
  features:
    cmd: PATH="$PATH:.venv/bin" vltint run . features
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/${study}:
          persist: true

  models:
    cmd: PATH="$PATH:.venv/bin" vltint run . models
    always_changed: true
    params:
      - params.yaml:
    deps:
      - data/${study}
    outs:
      - results/${study}/models:
          persist: true

  reports:
    cmd: PATH="$PATH:.venv/bin" vltint run . all
    always_changed: true
    params:
      - params.yaml:
    deps:
      - results/${study}/models
    outs:
      - results/${study}/evaluations:
          persist: true
      - results/${study}/tables:
          persist: true
      - results/${study}/report.html:
          persist: true
    metrics:
      - results/${study}/summary.json:
          persist: true
    plots:
      - results/${study}/curves:
          persist: true
          x: epoch
          y: val_CIDEr
