# Builds the study that params.yaml names. Add rules of your own below, and their outputs to `all`.
from vltint import workflow_rules


include: workflow_rules()


rule all:
    default_target: True
    input:
        rules.study.input,
