# The settings, the folders, and what the rules of several stages share.
import re

from vltint._base.gpus import visible_gpus
from vltint._base.layout import file_name
from vltint._workflow import identities, launch, locations, rule_names
from vltint._workflow.code.param import code_param
from vltint._workflow.devices import gpus_wanted, resources_of
from vltint._workflow.params import addresses, contents, event_times, indexed, named
from vltint.config.study import is_swapped

STUDY = launch.prepare(workflow, config)
DATASETS = STUDY.datasets

RAW = "raw/{dataset}"
DATA = f"data/{STUDY.name}/{{dataset}}"
RESULTS = f"results/{STUDY.name}"
MODEL = f"{RESULTS}/models/{{dataset}}/{{variant}}/seed{{seed}}"
EVALUATION = f"{RESULTS}/evaluations/{{dataset}}/{{row}}/seed{{seed}}"
LOGS = f"logs/{STUDY.name}"


def vltint_job(wildcards, output):
    """Runs a module of vltint/_workflow/steps/. Taking `output` keeps this machine's paths out of the records."""
    return launch.job_command()


def one_of(names):
    """A wildcard's constraint."""
    return "|".join(re.escape(str(name)) for name in names) or "(?!)"


def for_dataset(step, name):
    """The name of a rule that is defined once per data set, because its outputs depend on the splits."""
    return rule_names.rule_name(step, STUDY, name)


def per_split(pattern, splits):
    return expand(pattern, split=splits, allow_missing=True)


def dataset_of(wildcards):
    return DATASETS[wildcards.dataset]


def code_of(step, loaded=lambda wildcards: []):
    return lambda wildcards: code_param(step, *loaded(wildcards))


def model_classes(variant):
    return list(STUDY.variants[variant].model.classes.values())


def from_index(wildcards, *entries):
    return indexed(Path(DATA.format(dataset=wildcards.dataset), "index.json"), *entries)


def features_read(wildcards, variant, splits):
    """Only the streams that the variant reads, so that extracting another one retrains nothing."""
    parts = STUDY.variants[variant].model.parts
    return from_index(wildcards, *(("fingerprints", split, part) for split in splits for part in parts))


def threads_for(step):
    return resources_of(STUDY, step).threads


def resources_for(step):
    def gpus(wildcards):
        has_gpus = launch.on_cluster(workflow) or visible_gpus()
        return (gpus_wanted(STUDY, step, dict(wildcards.items())) if has_gpus else 0) or None

    asked = resources_of(STUDY, step)
    # Slurm would otherwise be free to spread a job's GPUs over machines.
    return {"mem_mb": asked.mem_mb, "runtime": asked.runtime, "gpu": gpus, "nodes": 1}
