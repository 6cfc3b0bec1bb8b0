# Each variant is its study's settings with these changes.
vltint: {}
soft-attention: {model: {attention: soft}}
hard-attention: {model: {attention: hard}}
env: {model: {streams: [environment]}}
agent: {model: {streams: [agents]}}
lang: {model: {streams: [words]}}
env-agent: {model: {streams: [environment, agents]}}
env-lang: {model: {streams: [environment, words]}}
agent-lang: {model: {streams: [agents, words]}}
detector-words: {model: {scene_word_source: detector_words}}
rnn-decoder: {model: {decoder: rnn}}
no-memory: {model: {decoder: no-memory}}
mle-loss: {loss: {contrastive_weight: 0}}
released:
  model: {attention: soft}
  loss: &cross-entropy-only {contrastive_weight: 0, repetition_weight: 0}
vanilla:
  model: {decoder: vanilla, streams: [environment]}
  loss: *cross-entropy-only
transformer-xl:
  model: {decoder: xl, streams: [environment]}
  loss: *cross-entropy-only
transformer-xlrg:
  model: {decoder: xlrg, streams: [environment]}
  loss: *cross-entropy-only
mart:
  model: {decoder: rnn, streams: [environment]}
  loss: *cross-entropy-only
# No model of the paper, so `all` leaves it out. A study's shared settings suit VLTinT, so it brings its own.
pretrained-lm:
  model: {architecture: pretrained-lm}
  loss: {label_smoothing: 0, repetition_weight: 0, contrastive_weight: 0}
  training: {epochs: 4, batch_size: 2, learning_rate: 3e-4, warmup: 0.05}
  decoding: {beam: 4, block_ngrams: 0}
# A control, which `all` leaves out. The contrastive term would have no video to match a sentence with.
blind:
  model: {streams: []}
  loss: {contrastive_weight: 0}
