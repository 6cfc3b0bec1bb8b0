# The input and params functions of rules/evaluate.smk.
from vltint.metrics.meteor import java_available

SYSTEMS = {(name, file_name(row), split): file for (name, row, split), file in locations.system_files(STUDY).items()}


def model_files(dataset, variant, seed):
    """The card holds the weights' checksum, which spares Snakemake reading them."""
    folder = MODEL.format(dataset=dataset, variant=variant, seed=seed)
    return {"card": f"{folder}/model.json", "weights": ancient(f"{folder}/model.safetensors")}


def splits_read(wildcards):
    """A split's only video is swapped for a training video."""
    return dataset_of(wildcards).evaluated + (["train"] if wildcards.row == SWAPPED else [])


def references(wildcards, splits):
    folder = "usable" if dataset_of(wildcards).missing_videos == "skip" else "annotations"
    return per_split(f"{DATA}/{folder}/{{split}}.json", splits)
