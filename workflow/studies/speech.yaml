# All of YouCook2 from what is said in it, at a size that two cores can finish. No row is a reproduction of the paper.
# The speech is that of datasets.youcook2.streams.speech, if params.yaml gives it, and otherwise Whisper's.
datasets:
  youcook2: {extends: youcook2, holdout: 0.05, max_events: 13}
extractors: {name: light, snippets: 28}
variants: [pretrained-lm, vltint, mart, vanilla, no-memory, rnn-decoder, mle-loss, retrieval, blind]
seeds: [0, 1, 2]

model: {streams: [speech], width: 128, heads: 4, feed_forward: 256, layers: 1, dropout: 0}
training: {epochs: 8, batch_size: 16, learning_rate: 2e-3, warmup: 0.5}
loss: {contrastive_weight: 0.1, repetition_weight: 0.1}

variant_settings:
  pretrained-lm:
    max_seeds: 1
    model: {options: {name: google/flan-t5-base, dropout: false}}
    training: {epochs: 1, cpu_bf16: true}
    decoding: {cpu_bf16: true}
  mart: &from-speech {model: {streams: [speech]}}
  vanilla: *from-speech

resources: {train: {mem_mb: 17000}}

tables:
  main: {rows: [vanilla, mart, no-memory, rnn-decoder, mle-loss, vltint, pretrained-lm], against: vltint}
  splits: false
  decoder: {against: vltint}
  loss: {against: vltint}
