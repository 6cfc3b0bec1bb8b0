# Every variant, small, on videos drawn from a seed.
datasets:
  sample:
    title: Sample
    synthetic:
      videos: {train: 256, val: 32, test: 64}
    splits: {train: train.json, val: val.json, test: test.json}
    shards: 2

extractors: {name: pixels, snippets: 12}
variants: all
seeds: [0]

model: {width: 64, heads: 4, feed_forward: 64, layers: 2, dropout: 0}
# TinT learns its memory last, after a plateau that early stopping would end. Smoothing and a full contrastive
# weight lengthen that plateau, so that some seeds never leave it.
training: {epochs: 22, patience: 22, batch_size: 8, learning_rate: 3e-3}
loss: {label_smoothing: 0, contrastive_weight: 0.25}

resources:
  fetch: {mem_mb: 1000, runtime: 15}
  extract: &small {threads: 1, mem_mb: 2000, runtime: 15, gpu: false}
  train: *small
  predict: *small
  other: {mem_mb: 3000, runtime: 15}
