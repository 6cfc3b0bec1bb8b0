# From models to predictions and scores. A row is a variant, or `swapped-video`.
from vltint.metrics.meteor import java_available

SYSTEMS = {(name, file_name(row), split): file for (name, row, split), file in locations.system_files(STUDY).items()}


def model_files(dataset, variant, seed):
    """The card holds the weights' checksum, which spares Snakemake reading them."""
    folder = MODEL.format(dataset=dataset, variant=variant, seed=seed)
    return {"card": folder + "/model.json", "weights": ancient(folder + "/model.safetensors")}


def splits_read(wildcards):
    """A split's only video is swapped for a training video."""
    return dataset_of(wildcards).evaluated + (["train"] if wildcards.row == SWAPPED else [])


def references(wildcards, splits):
    folder = "usable" if dataset_of(wildcards).missing_videos == "skip" else "annotations"
    return per_split(f"{DATA}/{folder}/{{split}}.json", splits)


for name, dataset in DATASETS.items():

    rule predict:
        """Captions every split but the training one."""
        name:
            for_dataset("predict", name)
        input:
            unpack(lambda w: model_files(w.dataset, STUDY.variant_of(w.row), w.seed)),
            splits=lambda w: per_split(DATA + "/usable/{split}.json", splits_read(w)),
            index=ancient(DATA + "/index.json"),
        output:
            predictions=per_split(EVALUATION + "/predictions.{split}.json", dataset.evaluated),
            timing=EVALUATION + "/decoding.json",
        log:
            LOGS + "/predict/{dataset}/{row}/{seed}.log",
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of([*STUDY.variants, SWAPPED]),
            seed=one_of(STUDY.seeds),
        threads: threads_for("predict")
        resources:
            **resources_for("predict"),
        params:
            settings=lambda w: named(decoding=STUDY.variants[STUDY.variant_of(w.row)].decoding),
            features=lambda w: features_read(w, STUDY.variant_of(w.row), splits_read(w)),
            code=code_of("predict", lambda w: decoder_of(STUDY.variant_of(w.row))),
        shell:
            "{JOB} predict dataset={wildcards.dataset} row={wildcards.row} seed={wildcards.seed} --log {log}"

    rule score:
        """Scores those predictions under every protocol."""
        name:
            for_dataset("score", name)
        input:
            predictions=per_split(EVALUATION + "/predictions.{split}.json", dataset.evaluated),
            references=lambda w: references(w, dataset_of(w).evaluated),
        output:
            scores=per_split(EVALUATION + "/scores.{split}.json", dataset.evaluated),
            statistics=per_split(EVALUATION + "/statistics.{split}.safetensors", dataset.evaluated),
        log:
            LOGS + "/score/{dataset}/{row}/{seed}.log",
        wildcard_constraints:
            dataset=one_of([name]),
            row=one_of([*STUDY.variants, SWAPPED]),
            seed=one_of(STUDY.seeds),
        threads: threads_for("score")
        resources:
            **resources_for("score"),
        params:
            settings=lambda w: named(java=java_available()),
            code=code_of("score"),
        shell:
            "{JOB} score dataset={wildcards.dataset} row={wildcards.row} seed={wildcards.seed} --log {log}"


rule score_system:
    """Scores a predictions file listed under `systems`."""
    input:
        references=lambda w: references(w, w.split),
    output:
        scores=RESULTS + "/evaluations/{dataset}/{system}/given/scores.{split}.json",
        statistics=RESULTS + "/evaluations/{dataset}/{system}/given/statistics.{split}.safetensors",
    log:
        LOGS + "/score_system/{dataset}/{system}/{split}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
        system=one_of(system for _, system, _ in SYSTEMS),
        split=one_of(split for _, _, split in SYSTEMS),
    threads: threads_for("score_system")
    resources:
        **resources_for("score_system"),
    params:
        predictions=lambda w: contents(SYSTEMS[w.dataset, w.system, w.split]),
        settings=lambda w: named(java=java_available()),
        code=code_of("score_system"),
    shell:
        "{JOB} score_system dataset={wildcards.dataset} system={wildcards.system:q} split={wildcards.split} --log {log:q}"


rule inspect_attention:
    """Records which agents and scene words the lead variant keeps, in the report's frames."""
    input:
        unpack(lambda w: model_files(w.dataset, STUDY.lead, STUDY.seeds[0])),
        frames=DATA + "/frames.json",
        index=ancient(DATA + "/index.json"),
    output:
        RESULTS + "/evaluations/{dataset}/.attention.json",
    log:
        LOGS + "/inspect_attention/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    threads: threads_for("inspect_attention")
    resources:
        **resources_for("inspect_attention"),
    params:
        features=lambda w: from_index(w, ("fingerprints", dataset_of(w).validation)),
        code=code_of("inspect_attention", lambda w: decoder_of(STUDY.lead)),
    shell:
        "{JOB} inspect_attention dataset={wildcards.dataset} --log {log}"
