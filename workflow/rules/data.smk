# From addresses, archives and the user's folders to checked annotations and a list of the videos.
#
# A checkpoint makes Snakemake judge the later jobs again when it ends, and drop those whose inputs came out the same.
# The user's own files are params, not inputs: a clone may lack them, and its results still stand.


def raw_annotations(name):
    dataset = DATASETS[name]
    files = [f"{split}.json" for split in dataset.splits] if dataset.synthetic else locations.annotation_downloads(dataset)
    return [f"raw/{name}/{file}" for file in files]


def raw_videos(name):
    return [f"raw/{name}/videos"] if DATASETS[name].synthetic or locations.fetches_videos(DATASETS[name]) else []


def downloaded(dataset, files):
    return named(**{file: dataset.downloads[file].sha256 or dataset.downloads[file].urls for file in files})


def drawn(dataset):
    """A reader of raw files has their source's params too, so that it notices a change where they are absent."""
    return named(synthetic=dataset.synthetic) + [code_param("draw_sample")] if dataset.synthetic else []


def unpacked(wildcards):
    if not locations.fetches_videos(dataset_of(wildcards)):
        return []
    own = [contents(archive) for archive in locations.own_archives(STUDY, wildcards.dataset)]
    return named(archives=locations.archive_names(dataset_of(wildcards))) + own


checkpoint fetch_annotations:
    """Downloads an annotation file and verifies it."""
    output:
        RAW + "/{file}",
    log:
        LOGS + "/fetch_annotations/{dataset}/{file}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if locations.annotation_downloads(d)),
        file=one_of(file for d in DATASETS.values() for file in locations.annotation_downloads(d)),
    localrule: True
    threads: threads_for("fetch_annotations")
    resources:
        **resources_for("fetch_annotations"),
    params:
        source=lambda w: downloaded(dataset_of(w), [w.file]),
    shell:
        "{JOB} fetch_annotations dataset={wildcards.dataset} file={wildcards.file} --log {log}"


checkpoint fetch_videos:
    """Downloads the videos' archives, or takes the user's, and unpacks them."""
    input:
        # Faulty annotations should stop a run before the download, and a corrected caption not start one.
        ancient(DATA + "/ids.json"),
    output:
        directory(RAW + "/videos"),
    log:
        LOGS + "/fetch_videos/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if locations.fetches_videos(d)),
    localrule: True
    threads: threads_for("fetch_videos")
    resources:
        **resources_for("fetch_videos"),
    params:
        source=unpacked,
    shell:
        "{JOB} fetch_videos dataset={wildcards.dataset} --log {log}"


for name, dataset in [(name, d) for name, d in DATASETS.items() if d.synthetic]:

    checkpoint draw_sample:
        """Draws the sample's videos and writes their captions."""
        name:
            for_dataset("draw_sample", name)
        output:
            videos=directory(RAW + "/videos"),
            annotations=per_split(RAW + "/{split}.json", dataset.splits),
        log:
            LOGS + "/draw_sample/{dataset}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("draw_sample")
        resources:
            **resources_for("draw_sample"),
        params:
            settings=lambda w: named(synthetic=dataset_of(w).synthetic),
            code=code_of("draw_sample"),
        shell:
            "{JOB} draw_sample dataset={wildcards.dataset} --log {log}"


for name, dataset in DATASETS.items():

    checkpoint read_annotations:
        """Checks and repairs each split's events and references."""
        name:
            for_dataset("read_annotations", name)
        input:
            raw_annotations(name),
        output:
            annotations=per_split(DATA + "/annotations/{split}.json", dataset.splits),
            ids=DATA + "/ids.json",
        log:
            LOGS + "/read_annotations/{dataset}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("read_annotations")
        resources:
            **resources_for("read_annotations"),
        params:
            settings=lambda w: named(splits=list(dataset_of(w).splits.items())),
            own_files=lambda w: [contents(file) for file in locations.own_annotations(STUDY, w.dataset)],
            downloaded=lambda w: downloaded(dataset_of(w), locations.annotation_downloads(dataset_of(w))),
            drawn=lambda w: drawn(dataset_of(w)),
            code=code_of("read_annotations"),
        shell:
            "{JOB} read_annotations dataset={wildcards.dataset} --log {log}"


checkpoint list_videos:
    """Finds each annotated video's files and hashes them."""
    input:
        ids=DATA + "/ids.json",
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        DATA + "/videos.json",
    log:
        LOGS + "/list_videos/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("list_videos")
    resources:
        **resources_for("list_videos"),
    params:
        folders=lambda w: [contents(folder) or "no videos yet" for folder in locations.media(STUDY, w.dataset)],
        unpacked=unpacked,
        drawn=lambda w: drawn(dataset_of(w)),
        code=code_of("list_videos"),
    shell:
        "{JOB} list_videos dataset={wildcards.dataset} --log {log}"
