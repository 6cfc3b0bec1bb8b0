# Every variant, small, on videos drawn from a seed.
datasets:
  sample: {extends: sample}
extractors: {name: pixels, snippets: 12}
variants: all
seeds: [0]

model: {width: 64, heads: 4, feed_forward: 64, layers: 2, dropout: 0}
# TinT learns its memory last, after a plateau that early stopping would end. Smoothing and a full contrastive
# weight lengthen that plateau, so that some seeds never leave it. Tight clipping keeps the large early
# gradients from shrinking Adam's later steps.
training: {epochs: 16, patience: 16, batch_size: 16, learning_rate: 5e-3, clip_norm: 0.1}
loss: {label_smoothing: 0, contrastive_weight: 0.25}

resources:
  fetch: {mem_mb: 1000, runtime: 15}
  extract: &small {threads: 1, mem_mb: 2000, runtime: 15, gpu: false}
  train: *small
  predict: *small
  other: {mem_mb: 3000, runtime: 15}
