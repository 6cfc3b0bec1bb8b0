# Builds the study that params.yaml names. Add rules of your own below, and their outputs to `all`.
from vltint import workflow_rules


module vltint_study:
    snakefile:
        workflow_rules()
    config:
        config


use rule * from vltint_study


rule all:
    default_target: True
    input:
        rules.study.input,
