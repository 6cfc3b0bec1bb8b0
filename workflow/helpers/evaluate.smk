# The input and params functions of rules/evaluate.smk.
from vltint.config.study import RETRIEVAL

CONTROL = f"{RESULTS}/evaluations/{{dataset}}/{{control}}/given"
SYSTEMS = {(name, file_name(row), split): file for (name, row, split), file in locations.system_files(STUDY).items()}


def model_files(dataset, variant, seed):
    """The card holds the weights' checksum, which spares Snakemake reading them."""
    folder = MODEL.format(dataset=dataset, variant=variant, seed=seed)
    return {"card": f"{folder}/model.json", "weights": ancient(f"{folder}/model.safetensors")}


def splits_read(wildcards):
    """A split's only video is swapped for a training video."""
    return dataset_of(wildcards).evaluated + (["train"] if is_swapped(wildcards.row) else [])


def events_read(wildcards):
    folder = Path(DATA.format(dataset=wildcards.dataset), "usable")
    return [event_times(folder / f"{split}.json") for split in splits_read(wildcards)]


def splits_of_control(wildcards):
    return [wildcards.split] + (["train"] if wildcards.control == RETRIEVAL else [])


def features_of_control(wildcards):
    splits = splits_of_control(wildcards) if wildcards.control == RETRIEVAL else []
    return from_index(wildcards, *(("fingerprints", split, "environment") for split in splits))


def decoding_notes(wildcards):
    return named(**{f"{name}.decoding": variant.decoding for name, variant in STUDY.variants.items()})


def protocols(wildcards):
    return named(protocols=dataset_of(wildcards).protocols)


def references(wildcards, splits):
    folder = "usable" if dataset_of(wildcards).missing_videos == "skip" else "annotations"
    return per_split(f"{DATA}/{folder}/{{split}}.json", splits)
