# The study's rules and targets. docs/workflow.md explains when a job runs again.
include: "rules/common.smk"


wildcard_constraints:
    dataset=one_of(DATASETS),
    shard=r"0|[1-9]\d*",
    stream=one_of(stream for name in DATASETS for stream in STUDY.tracks_of(name)),
    variant=one_of(STUDY.trainings),
    sweep=one_of(STUDY.sweeps),
    seed=one_of(STUDY.seeds),


include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"


rule sources:
    """The downloaded or drawn annotations and videos."""
    input:
        [raw_annotations(name) + raw_videos(name) for name in DATASETS],


rule features:
    """Everything that is read from the videos and the captions."""
    input:
        expand([DATA.index, DATA.frames], dataset=DATASETS),
        expand(DATA.text, dataset=TRAINED_ON),
        [file for name in DATASETS for v in STUDY.trainings for file in locations.stream_words(STUDY, name, v).values()],


rule models:
    """Every variant, trained with every seed."""
    input:
        of_each_training([MODEL.weights, MODEL.decoding], dataset=DATASETS),


rule tables:
    """Every table, and the summary."""
    input:
        all_tables("tex", "md", "csv"),
        [RESULTS.table(name, "png") for name in catalogue.sweep_tables(STUDY)],
        rules.gather_tables.output,
        rules.summary.output,


rule study:
    """The models, the tables, the figures, the report and the MLflow runs."""
    input:
        rules.features.input,
        rules.models.input,
        rules.tables.input,
        [RESULTS.figure(name) for name in FIGURES],
        rules.html_report.output,
        rules.track.output,
