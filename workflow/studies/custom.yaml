# Your own data, which params.yaml names. Whatever it does not set is as in the paper.
extractors: {name: light}
variants: [vltint]
seeds: [0]
