"""A rule's outputs cannot depend on its wildcards, and data sets differ in their splits.

So a rule that writes a file per split is defined once for each data set. With several, its name says which.
"""

from vltint.config.study import Study


def rule_name(step: str, study: Study, dataset: str) -> str:
    return step if len(study.datasets) == 1 else f"{step}_for_{dataset}"


def step_of(rule: str) -> str:
    return rule.partition("_for_")[0]
