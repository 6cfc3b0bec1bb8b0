# Videos that are drawn from a seed, with captions in which each stream tells one word.
title: Sample
synthetic:
  videos: {train: 256, val: 32, test: 64}
splits: {train: train.json, val: val.json, test: test.json}
shards: 2
