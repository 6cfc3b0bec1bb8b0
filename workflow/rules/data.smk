# From addresses, archives and the user's folders to checked annotations and a list of the videos.
#
# A checkpoint makes Snakemake judge the later jobs again when it ends, and drop those whose inputs came out the same.
# The user's files are params, not inputs: a clone may lack them, and its results still stand.


include: "../helpers/data.smk"


checkpoint fetch_annotations:
    """Downloads an annotation file and verifies it."""
    output:
        # Not deleted beforehand, since the user may have put it there by hand.
        file=update(DATA.raw / "{file}"),
    log:
        f"{LOGS}/fetch_annotations/{{dataset}}/{{file}}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if locations.annotation_downloads(d)),
        file=one_of(file for d in DATASETS.values() for file in locations.annotation_downloads(d)),
    localrule: True
    threads: threads_for("fetch_annotations")
    resources:
        **resources_for("fetch_annotations"),
    params:
        source=lambda w: downloaded(dataset_of(w), [w.file]),
        vltint=job_command,
    shell:
        "{params.vltint} fetch_annotations {log:q}"


checkpoint fetch_videos:
    """Downloads the videos' archives, or takes the user's, and unpacks them."""
    input:
        # Faulty annotations should stop a run before the download, and a corrected caption not start one.
        ancient(DATA.ids),
    output:
        videos=directory(DATA.raw / "videos"),
    log:
        f"{LOGS}/fetch_videos/{{dataset}}.log",
    wildcard_constraints:
        dataset=one_of(name for name, d in DATASETS.items() if locations.fetches_videos(d)),
    localrule: True
    threads: threads_for("fetch_videos")
    resources:
        **resources_for("fetch_videos"),
    params:
        source=unpacked,
        vltint=job_command,
    shell:
        "{params.vltint} fetch_videos {log:q}"


for name, dataset in [(name, d) for name, d in DATASETS.items() if d.synthetic]:

    checkpoint draw_sample:
        """Draws the sample's videos and writes their captions."""
        name:
            for_dataset("draw_sample", name)
        output:
            videos=directory(DATA.raw / "videos"),
            annotations=[DATA.raw / f"{split}.json" for split in dataset.splits],
        log:
            f"{LOGS}/draw_sample/{{dataset}}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("draw_sample")
        resources:
            **resources_for("draw_sample"),
        params:
            settings=lambda w: named(synthetic=dataset_of(w).synthetic),
            code=code_of("draw_sample"),
            vltint=job_command,
        shell:
            "{params.vltint} draw_sample {log:q}"


for name, dataset in DATASETS.items():

    checkpoint read_annotations:
        """Checks and repairs each split's events and references."""
        name:
            for_dataset("read_annotations", name)
        input:
            raw_annotations(name),
        output:
            annotations=[DATA.annotations(split) for split in dataset.all_splits],
            ids=DATA.ids,
        log:
            f"{LOGS}/read_annotations/{{dataset}}.log",
        wildcard_constraints:
            dataset=one_of([name]),
        threads: threads_for("read_annotations")
        resources:
            **resources_for("read_annotations"),
        params:
            settings=lambda w: named(splits=list(dataset_of(w).splits.items()), **dataset_of(w).unchecked_setting),
            holdout=lambda w: named(holdout=share) if (share := dataset_of(w).holdout) else [],
            protocols=protocols_to_check,
            files=lambda w: [contents(file) for file in locations.users_annotations(STUDY, w.dataset)],
            downloaded=lambda w: downloaded(dataset_of(w), locations.annotation_downloads(dataset_of(w))),
            drawn=lambda w: drawn(dataset_of(w)),
            code=code_of("read_annotations"),
            vltint=job_command,
        shell:
            "{params.vltint} read_annotations {log:q}"


checkpoint list_videos:
    """Finds each annotated video's files and hashes them."""
    input:
        ids=DATA.ids,
        videos=lambda w: ancient(raw_videos(w.dataset)),
    output:
        # Kept if the job fails: where the videos are absent, it cannot be made again.
        listing=update(DATA.listing),
    log:
        f"{LOGS}/list_videos/{{dataset}}.log",
    threads: threads_for("list_videos")
    resources:
        **resources_for("list_videos"),
    params:
        folders=lambda w: [contents(folder) or "no videos yet" for folder in locations.media(STUDY, w.dataset)],
        unpacked=unpacked,
        drawn=lambda w: drawn(dataset_of(w)),
        code=code_of("list_videos"),
        vltint=job_command,
    shell:
        "{params.vltint} list_videos {log:q}"
