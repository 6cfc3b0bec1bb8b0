# The settings, the paths, and what the rules of several stages share.
#
# Every rule hands its wildcards and its named files to the step of its name, in vltint/_workflow/steps/.

import re
from functools import partial

from vltint._base.gpus import visible_gpus
from vltint._base.layout import DataPaths, EvaluationPaths, ResultPaths
from vltint._upgrade.plan import Upgrade
from vltint._workflow import dependencies, identities, launch, locations
from vltint._workflow.code.param import code_param
from vltint._workflow.devices import gpus_wanted, resources_of
from vltint._workflow.launch import job_command
from vltint._workflow.params import addresses, contents, indexed, named

STUDY = launch.prepare(workflow, partial(Upgrade, config))
DATASETS = STUDY.datasets

DATA = DataPaths(STUDY.name, "{dataset}")
RESULTS = ResultPaths(STUDY.name)
MODEL = RESULTS.model("{dataset}", "{variant}", "{seed}")
EVALUATION = EvaluationPaths(RESULTS.evaluations / "{dataset}/{row}/{run}")
LOGS = f"logs/{STUDY.name}"


def one_of(names):
    """A wildcard's constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def for_dataset(step, name):
    """The name of a rule that is defined once per data set, because its outputs depend on the splits."""
    return step if len(DATASETS) == 1 else f"{step}_for_{name}"


def dataset_of(wildcards):
    return DATASETS[wildcards.dataset]


def data_of(wildcards):
    return DataPaths(STUDY.name, wildcards.dataset)


def code_of(step, loaded=lambda wildcards: []):
    return lambda wildcards: code_param(step, *loaded(wildcards))


def from_index(wildcards, *entries):
    return indexed(data_of(wildcards).index, *entries)


def threads_for(step):
    return lambda wildcards: resources_of(STUDY, step, wildcards).threads


def resources_for(step):
    def gpus(wildcards):
        has_gpus = launch.on_cluster(workflow) or visible_gpus()
        return (gpus_wanted(STUDY, step, wildcards) if has_gpus else 0) or None

    return {
        "mem_mb": lambda wildcards: resources_of(STUDY, step, wildcards).mem_mb,
        "runtime": lambda wildcards: resources_of(STUDY, step, wildcards).runtime,
        "gpu": gpus,
        "nodes": 1,  # Slurm would otherwise be free to spread a job's GPUs over machines
    }
