# The input and params functions of rules/data.smk.
from vltint.config.data import DEFAULT_PROTOCOLS


def raw_annotations(name):
    dataset = DATASETS[name]
    if dataset.synthetic:
        return [DataPaths(STUDY.name, name).raw / f"{split}.json" for split in dataset.splits]
    return [DataPaths(STUDY.name, name).raw / file for file in locations.annotation_downloads(dataset)]


def raw_videos(name):
    is_made = DATASETS[name].synthetic or locations.fetches_videos(DATASETS[name])
    return [DataPaths(STUDY.name, name).raw / "videos"] if is_made and STUDY.lists_videos(name) else []


def protocols_to_check(wildcards):
    return named(protocols=chosen) if (chosen := dataset_of(wildcards).protocols) != DEFAULT_PROTOCOLS else []


def downloaded(dataset, files):
    return named(**{file: dataset.downloads[file].sha256 or addresses(dataset.downloads[file].urls) for file in files})


def drawn(dataset):
    """A reader of raw files has their source's params too, so that it notices a change where they are absent."""
    return named(synthetic=dataset.synthetic) + [code_param("draw_sample")] if dataset.synthetic else []


def unpacked(wildcards):
    if not locations.fetches_videos(dataset_of(wildcards)):
        return []
    archives = [contents(archive) for archive in locations.users_archives(STUDY, wildcards.dataset)]
    return named(archives=locations.archive_names(dataset_of(wildcards))) + archives
