# From features to models.


include: "../helpers/train.smk"


rule train:
    """Trains one variant with one seed, resuming from its checkpoint under .vltint/ if it has one."""
    input:
        unpack(lambda w: dependencies.training_inputs(STUDY, **w)),
        index=ancient(DATA.index),
    output:
        # The last good model stays until a training has finished.
        weights=update(MODEL.weights),
        card=update(MODEL.card),
        history=update(MODEL.history),
        run=update(MODEL.run),
    log:
        f"{LOGS}/train/{{dataset}}/{{variant}}/{{seed}}.log",
    priority: 1  # the long jobs first, so that no core idles at the end
    threads: threads_for("train")
    resources:
        **resources_for("train"),
    params:
        settings=lambda w: dependencies.training_params(STUDY, **w),
        code=code_of("train", lambda w: STUDY.classes_to_train(w.variant)),
        vltint=launch.training_command,
    shell:
        "{params.vltint} train {log:q} {params.code:q}"


rule pack_model:
    """Puts beside a model the decoding that it is scored with, and a copy of the user's modules that it needs."""
    input:
        card=MODEL.card,
        scores=scores_to_choose_by,
    output:
        decoding=update(MODEL.decoding),
    log:
        f"{LOGS}/pack_model/{{dataset}}/{{variant}}/{{seed}}.log",
    localrule: True
    threads: threads_for("pack_model")
    resources:
        **resources_for("pack_model"),
    params:
        decoding=lambda w: decodings(STUDY.variants_of(w.variant)),
        code=code_of("pack_model", lambda w: STUDY.classes_to_caption(w.dataset, w.variant)),
        vltint=job_command,
    shell:
        "{params.vltint} pack_model {log:q}"
