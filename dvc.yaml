# DVC decides which stages to enter, and Snakemake which of their jobs to run. So no output is deleted beforehand.
stages:
  # Links each stage's share of the package into .vltint/code/, and the files that params.yaml names into .vltint/own/.
  link:
    cmd: PATH="$PATH:.venv/bin" vltint link
    params:
      - params.yaml:
    outs:
      - .vltint/own/features/streams.txt:
          cache: false

  features:
    cmd: PATH="$PATH:.venv/bin" vltint run . features
    params: [study, datasets, extractors]
    deps:
      - .vltint/code/features
      - .vltint/own/features
      - .vltint/own/videos
    outs:
      - data/${study}:
          persist: true

  models:
    cmd: PATH="$PATH:.venv/bin" vltint run . models
    params: [datasets, variants, seeds, model, loss, training, decoding, variant_settings]
    deps:
      - data/${study}
      - .vltint/code/models
      - .vltint/own/models
    outs:
      - results/${study}/models:
          persist: true

  reports:
    cmd: PATH="$PATH:.venv/bin" vltint run .
    params: [datasets, variants, seeds, decoding, variant_settings, systems, names, tables]
    deps:
      - data/${study}
      - results/${study}/models
      - .vltint/code/reports
      - .vltint/own/reports
    outs:
      - results/${study}/evaluations:
          persist: true
      - results/${study}/tables:
          persist: true
      - results/${study}/report.html:
          persist: true
      - results/${study}/summary.json:
          persist: true
    metrics:
      - results/${study}/metrics.json:
          persist: true
    plots:
      - results/${study}/curves:
          persist: true
          x: epoch
          y: val_CIDEr
