# The study to build: sample, paper or custom. Any other setting overrides the study's own, and a blank one keeps it.
# docs/settings.md lists them all.
format: 2
study: sample
training:
  learning_rate:
  batch_size:
  epochs:
datasets:
extractors:
variants:
seeds:
model:
loss:
decoding:
variant_settings:
systems:
names:
tables:
