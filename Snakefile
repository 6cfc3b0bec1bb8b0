# Builds the study that params.yaml names. docs/workflow.md explains when a job runs again.
from snakemake.utils import min_version

from vltint._pipeline.plan import Plan

min_version("9.27")

plan = Plan(workflow, config)


rule all:
    input:
        plan.stamps("tables", "html_report", "track"),


rule sources:
    input:
        plan.stamps("fetch_annotations", "fetch_videos", "draw_sample"),


rule features:
    input:
        plan.stamps("index_features", "embed_text", "pick_frames"),


rule models:
    input:
        plan.stamps("train"),


onstart:
    plan.start()


include: "workflow/rules/jobs.smk"
