"""A rule's outputs cannot depend on its wildcards, and data sets differ in their splits.

So a rule that writes a file per split is defined once for each data set. With several, its name says which.
"""

from typing import Any

from vltint.config.study import Study

# The steps that only show results, and take seconds.
REPORTS = {
    *("score_table", "sweep_table", "cost_table", "diagnosis_table", "gather_tables"),
    *("curves", "summary", "html_report", "track"),
}


def rule_name(step: str, study: Study, dataset: str) -> str:
    return step if len(study.datasets) == 1 else f"{step}_for_{dataset}"


def step_of(rule: str) -> str:
    return rule.partition("_for_")[0]


def is_ours(rule: Any) -> bool:
    return rule is not None and str(rule.shellcmd).startswith("{params.vltint} ")
