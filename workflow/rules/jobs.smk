# Every rule has one shape: wait for its jobs' needs, call the command line, keep a log, leave a stamp.
# Each maps to its wildcards here, to its edges in vltint/_pipeline/graph.py, and to a module in steps/.
RULES = {
    # Data
    "fetch_annotations": "/{dataset}",
    "fetch_videos": "/{dataset}",
    "draw_sample": "/{dataset}",
    "read_annotations": "/{dataset}",
    "list_videos": "/{dataset}",
    # Features
    "extract": "/{dataset}/{shard}",
    "index_features": "/{dataset}",
    "embed_text": "/{dataset}",
    "pick_frames": "/{dataset}",
    # Models
    "train": "/{dataset}/{variant}/{seed}",
    # Evaluation
    "predict": "/{dataset}/{row}/{seed}",
    "inspect_attention": "/{dataset}",
    "score": "/{dataset}",
    # Reports
    "tables": "",
    "html_report": "",
    "track": "",
}
# Files that can be asked for by path.
TARGET_FILES = {"tables": [plan.results.summary], "html_report": [plan.results.report]}


# Compute nodes often have no internet, and these are light.
localrules:
    fetch_annotations,
    fetch_videos,
    track,


for step, pattern in RULES.items():

    rule:
        name:
            step
        input:
            plan.needs(step),
        output:
            touch(plan.stamp(step + pattern)),
            TARGET_FILES.get(step, []),
        log:
            plan.log(step + pattern),
        threads: plan.resource(step, "threads")
        resources:
            mem_mb=plan.resource(step, "mem_mb"),
            runtime=plan.resource(step, "runtime"),
            gpu=plan.resource(step, "gpu"),
        params:
            command=plan.command(step),
        shell:
            "{params.command} --log {log:q}"
