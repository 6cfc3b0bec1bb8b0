"""The work of each rule: a function of the rule's name, which takes a Task and the job's wildcards.

A job's result is stale when that function, or any function, class or constant that it uses, changes.
"""

from typing import Any, Literal, NamedTuple


class Step(NamedTuple):
    module: str  # in this package. Steps that need torch stand apart, so that the others start quickly
    stage: Literal["features", "models", "reports"] | None  # of DVC
    resources: Literal["fetch", "extract", "train", "predict", "other"] = "other"
    is_kept: bool = False  # whether an earlier result is put back, where there is one, in place of the work
    only_shows: bool = False  # results that other steps made, which takes seconds


_REPORTS = "score_table sweep_table cost_table diagnosis_table gather_tables curves summary html_report"
STEPS = {
    **dict.fromkeys(("fetch_annotations", "fetch_videos", "draw_sample"), Step("sources", "features", "fetch")),
    "read_annotations": Step("read_annotations", "features"),
    "list_videos": Step("list_videos", "features", is_kept=True),
    "extract": Step("extract", "features", "extract", is_kept=True),
    "transcribe": Step("transcribe", "features", "extract", is_kept=True),
    "import_stream": Step("import_stream", "features", is_kept=True),
    "index_features": Step("index_features", "features"),
    **dict.fromkeys(("embed_text", "embed_stream"), Step("embed", "features", "extract", is_kept=True)),
    "pick_frames": Step("pick_frames", "features"),
    "train": Step("train", "models", "train", is_kept=True),
    "pack_model": Step("pack_model", "models"),
    "predict": Step("predict", "reports", "predict", is_kept=True),
    "score": Step("score", "reports"),
    "inspect_attention": Step("inspect_attention", "reports", "predict"),
    "time_variants": Step("time_variants", "reports", "train"),
    **dict.fromkeys(_REPORTS.split(), Step("reports", "reports", only_shows=True)),
    "draw_figure": Step("draw_figure", "reports", only_shows=True),
    "track": Step("track", "reports", only_shows=True),
    **dict.fromkeys(("try_gpus", "try_networks", "try_classes"), Step("tryouts", None)),
}
REPORTS = {name for name, step in STEPS.items() if step.only_shows}


def step_of(rule: str) -> str:
    """A rule's outputs cannot depend on its wildcards, so one that writes a file per split is defined for each data
    set. With several, its name says which, as in `predict_for_youcook2`.
    """
    return rule.partition("_for_")[0]


def is_our_rule(rule: Any) -> bool:
    return rule is not None and str(rule.shellcmd).startswith("{params.vltint} ")
