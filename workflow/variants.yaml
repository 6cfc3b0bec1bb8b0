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
# A control, which `all` leaves out. The contrastive term would have no video to match a sentence with.
blind:
  model: {streams: []}
  loss: {contrastive_weight: 0}
