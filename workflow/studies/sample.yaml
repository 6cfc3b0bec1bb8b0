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
training: {epochs: 18, batch_size: 8, learning_rate: 3e-3}

resources:
  fetch: {mem_mb: 1000, runtime: 15}
  extract: &small {threads: 1, mem_mb: 2000, runtime: 15, gpu: false}
  train: *small
  predict: *small
  other: {mem_mb: 3000, runtime: 15}
