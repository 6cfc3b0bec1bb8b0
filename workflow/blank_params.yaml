# The sections that dvc.yaml names, and the keys that `dvc exp run -S` can set without `++`.
datasets:
extractors:
variants:
seeds:
model:
loss:
training:
  learning_rate:
  batch_size:
  epochs:
decoding:
variant_settings:
systems:
