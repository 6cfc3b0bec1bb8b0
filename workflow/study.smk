# The study's rules and targets. docs/workflow.md explains when a job runs again.
include: "rules/common.smk"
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
        expand(f"{DATA}/{{file}}", dataset=DATASETS, file=["index.json", "text.safetensors", "frames.json"]),
        [str(file) for name in DATASETS for v in STUDY.trainings for file in locations.stream_words(STUDY, name, v).values()],


rule models:
    """Every variant, trained with every seed."""
    input:
        expand([f"{MODEL}/model.safetensors", f"{MODEL}/decoding.json"], dataset=DATASETS, variant=STUDY.trainings, seed=STUDY.seeds),


rule tables:
    """Every table, and the summary."""
    input:
        [f"{table}.{suffix}" for table in TABLES for suffix in ("tex", "md", "csv")],
        [f"{RESULTS}/tables/{name}.png" for name in catalogue.sweep_tables(STUDY)],
        rules.gather_tables.output,
        rules.summary.output,


rule study:
    """The models, the tables, the report and the MLflow runs."""
    input:
        rules.features.input,
        rules.models.input,
        rules.tables.input,
        rules.html_report.output,
        rules.track.output,
