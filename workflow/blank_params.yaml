# The sections that dvc.yaml names, and the keys that `dvc exp run -S` can set without `++`.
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
