# What `vltint init` writes.

# For a data set of up to this many training events. Beyond the last, it keeps the paper's.
video:
  3000:
    # So few steps need a high rate. Without standardised streams and a long warm-up, a model that lacks the
    # contrastive term learns at that rate to ignore the video. With less dropout, it learns the videos by heart.
    model: {width: 256, heads: 4, feed_forward: 256, layers: 1, dropout: 0.3, standardise: true, scene_words: 20}
    training: {epochs: 24, batch_size: 16, learning_rate: 2e-3, warmup: 0.5}
    # At full weight, a small model spends most of its few epochs on the contrastive term.
    loss: {contrastive_weight: 0.1, repetition_weight: 2.0}
  8000:
    model: {width: 384, heads: 6, feed_forward: 384, layers: 2}
    training: {epochs: 30, batch_size: 8, learning_rate: 3e-4}

# The same where every stream is words, which hold far less than a video does.
words:
  40000:
    # A mean of words is a faint signal. With dropout, or a higher rate, a model without the contrastive term ignores it.
    model: {width: 128, heads: 4, feed_forward: 256, layers: 1, dropout: 0}
    training: {epochs: 8, batch_size: 16, learning_rate: 2e-3, warmup: 0.5}
    loss: {contrastive_weight: 0.1, repetition_weight: 0.1}

# The networks of pretrained-lm, largest first. Each has the time that an event takes, as the GFLOP that the CPU's
# fastest matrix product does meanwhile, and the GB of memory that its training needs.
language:
  google/flan-t5-base: {training: 200, captioning: 150, memory: 17}
  google/flan-t5-small: {training: 60, captioning: 50}
