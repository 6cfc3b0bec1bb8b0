# The built-in tables. params.yaml adds to both sections, or changes them, in the same form: see docs/tables.md.
names:
  vltint: VLTinT
  released: VLTinT as released
  soft-attention: Soft attention
  hard-attention: Hard attention
  env: Environment only
  agent: Agents only
  lang: Scene words only
  env-agent: Environment + agents
  env-lang: Environment + scene words
  agent-lang: Agents + scene words
  detector-words: Detector words
  rnn-decoder: RNN decoder
  no-memory: No memory
  mle-loss: No contrastive loss
  vanilla: Vanilla Transformer
  transformer-xl: Transformer-XL
  transformer-xlrg: Transformer-XLRG
  mart: MART
  mart-coot: MART with COOT
  textkg: TextKG
  pretrained-lm: Pretrained LM
  zero-shot: Zero-shot
  swapped-video: Swapped video
  blind: Blind
  retrieval: Retrieval
  human: Human

tables:
  main: &main
    title: Main results
    rows: [vanilla, transformer-xl, transformer-xlrg, mart, released, vltint]
    others: true
    controls: [swapped-video, blind, retrieval, human]
    published: true
    optional: true
    per: [dataset, split, protocol]
  splits: # the paper's layout: ae-val beside ae-test
    <<: *main
    metrics: [B@4, M, C, R, R@4]
    per: [dataset, protocol]
  streams:
    title: Ablation of the streams
    rows: [env, agent, lang, env-agent, env-lang, agent-lang, vltint]
    columns:
      - {name: Env., setting: model.streams, tick: environment}
      - {name: Ag., setting: model.streams, tick: agents}
      - {name: Ling., setting: model.streams, tick: words}
    <<: &ablation
      names: false
      controls: [blind, retrieval]
      published: true
      optional: true
      per: [dataset, split, protocol]
  scene-words:
    title: Ablation of the source of scene words
    rows: [detector-words, vltint]
    columns:
      - {name: Det., setting: model.scene_word_source, tick: detector_words}
      - {name: VLM, setting: model.scene_word_source, tick: words}
    <<: *ablation
  attention:
    title: Ablation of the hybrid attention
    rows: [soft-attention, hard-attention, vltint]
    columns:
      - {name: Soft, setting: model.attention, tick: [soft, hybrid]}
      - {name: Hard, setting: model.attention, tick: [hard, hybrid]}
    <<: *ablation
  decoder:
    title: Ablation of the decoder's memory
    rows: [no-memory, rnn-decoder, vltint]
    columns:
      - {name: RNN, setting: model.decoder, tick: rnn}
      - {name: TinT, setting: model.decoder, tick: tint}
    <<: *ablation
  loss:
    title: Ablation of the loss
    rows: [mle-loss, vltint]
    columns:
      - {name: Contrastive, setting: loss.contrastive_weight, tick: true}
    <<: *ablation
