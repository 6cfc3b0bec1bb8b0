# What ActivityNet Captions can be scored without watching: the annotations are its only download.
extends: paper
variants: [blind, human]
seeds: [0]
datasets: {youcook2: false}

# Their word vectors are random, so no network is downloaded. Snippets only measure an event's length here.
extractors: {name: pixels, snippets: 10}
model: {width: 128, heads: 4, feed_forward: 128, layers: 1}
training: {epochs: 4, batch_size: 16, learning_rate: 2e-3}

resources:
  extract: &small {threads: 1, mem_mb: 4000, runtime: 120, gpu: false}
  train: {threads: 2, mem_mb: 4000, runtime: 120, gpu: false}
  predict: *small
