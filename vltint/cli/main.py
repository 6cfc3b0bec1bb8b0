"""The command line's arguments. Commands import what they need when they run, so --help is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from vltint._base.install import naming_what_to_install
from vltint._version import VERSION
from vltint._workflow.messages import reported
from vltint.cli import evaluate, workflow
from vltint.cli.caption import caption
from vltint.cli.doctor import doctor
from vltint.cli.estimate import estimate
from vltint.cli.table import table
from vltint.config.names import PROTOCOL_NAMES, Spread, Width


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # argparse would read Snakemake's options as ours.
    passed_on = arguments[2:] if arguments[:1] == ["run"] else []
    options = _parser().parse_args(arguments[: len(arguments) - len(passed_on)])
    options.snakemake = passed_on
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    sys.path.append(str(Path.cwd()))  # for a decoder or extractors of the user's; last, so that it shadows nothing
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8 whatever the locale, as WebVTT requires
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with reported(), naming_what_to_install():
        options.command(options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vltint", description="Video paragraph captioning with VLTinT.")
    parser.add_argument("--version", action="version", version=f"vltint {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: object, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(command=command)
        return subparser

    init = add("init", workflow.init, "Write a workspace for your own data or, without data, for the sample.")
    init.add_argument("dir", type=Path, metavar="DIR")
    init.add_argument("--videos", type=Path, metavar="FOLDER", help="searched at any depth")
    init.add_argument(
        "--features",
        action="append",
        default=[],
        metavar="[STREAM=]FILES",
        help="a folder, a pattern such as rgb/{id}_rgb.npy, or FILE.h5[#KEY]; repeat it for several streams",
    )
    init.add_argument("--rate", action="append", default=[], metavar="[STREAM=]N", help="its rows a second")
    for split in ("train", "val", "test"):
        init.add_argument(f"--{split}", type=Path, metavar="FILE", help="annotations: JSON, a table, or subtitles")
    init.add_argument(
        "--study", metavar="NAME", help="without annotations: sample (the default), speech, blind or paper"
    )
    init.add_argument(
        "--extractors", metavar="NAME", help="siglip (the default with data), clip, light, paper or pixels"
    )
    init.add_argument("--snippets", type=int, metavar="N", help="snippets per video")
    init.add_argument("--variant", action="append", default=[], metavar="NAME", help="repeat it for several")
    init.add_argument("--seeds", type=int, metavar="N", help="how many to train with")
    init.add_argument("--min-coverage", type=float, metavar="SHARE", help="stop below this share of videos (0.5)")

    run = add("run", workflow.run, "Run the workflow in a workspace. What follows DIR goes to Snakemake.")
    run.add_argument("dir", type=Path, metavar="DIR")
    cost = add(
        "estimate", estimate, "Time a few steps here, and print the hours and the disk that the study will take."
    )
    trial = add("doctor", doctor, "Try each path that the study will take on this machine, in a minute or two.")
    trial.add_argument("--downloads", action="store_true", help="also ask the study's addresses for their first bytes")
    accept = add("accept", workflow.accept, "Keep the existing results after a change of code that cannot alter them.")
    ui = add("ui", workflow.ui, "Open the MLflow UI on a workspace's runs.")
    ui.add_argument("--port", type=int, default=5000)
    upgrade = add("upgrade", workflow.upgrade, "Bring a workspace of an earlier release up to date. A run does so too.")
    upgrade.add_argument("-n", "--dry-run", action="store_true", help="say what it would do, and change nothing")
    runs = add("table", table, "Collate the runs that an MLflow search finds into a table.")
    runs.add_argument("--filter", default="", metavar="SEARCH", help="in MLflow's syntax; by default every run")
    runs.add_argument("--table", metavar="NAME", help="a declared table; by default every row that is found")
    runs.add_argument("--declared", type=Path, metavar="FILE", help="with `tables` and `names`; params.yaml by default")
    runs.add_argument("--split", action="append", default=[], metavar="[DATASET/]SPLIT", help="repeat it for several")
    runs.add_argument("--protocol", choices=PROTOCOL_NAMES)
    runs.add_argument("--against", metavar="ROW", help="the row that the others are tested against")
    runs.add_argument("--superseded", action="store_true", help="also runs that their study's tables no longer show")
    runs.add_argument("--all-workspaces", action="store_true", help="on a server, also others' runs of your studies")
    runs.add_argument("--format", choices=["tex", "md", "csv", "notes"], default="tex")
    for subparser in (cost, trial, accept, ui, upgrade, runs):
        subparser.add_argument("dir", type=Path, nargs="?", default=Path(), metavar="DIR")

    score = add("score", evaluate.score, "Score any system's predictions, or rank several systems.")
    score.add_argument("predictions", type=Path, nargs="+", metavar="PREDICTIONS")
    score.add_argument("--table", type=Path, metavar="FILE", help="write the ranking as .tex, .md or .csv")
    score.add_argument("--against", metavar="NAME", help="the system that the others are tested against; the best")
    score.add_argument("--names", nargs="+", action="extend", metavar="NAME", help="one for each file, in their order")
    score.add_argument("--width", choices=get_args(Width), default="auto", help="of the LaTeX table")
    score.add_argument("--decimals", type=int, choices=range(7), default=2, metavar="N")
    score.add_argument("--intervals", choices=get_args(Spread), default="auto", help="where the table has them")
    compare = add("compare", evaluate.compare, "Test whether A differs from B, by a paired bootstrap over videos.")
    compare.add_argument("a", type=Path, metavar="A")
    compare.add_argument("b", type=Path, metavar="B")
    compare.add_argument("--resamples", type=int, default=2000, metavar="N")
    compare.add_argument("--seed", type=int, default=0)
    compare.add_argument("--show", type=int, default=2, metavar="N", help="videos on which each side wins by most")
    for subparser in (score, compare):
        subparser.add_argument("--references", type=Path, nargs="+", action="extend", required=True, metavar="FILE")
        subparser.add_argument("--task", choices=["paragraph", "dense"], default="paragraph")
        subparser.add_argument("--protocol", choices=PROTOCOL_NAMES, help="mart, or for the dense task activitynet")
        subparser.add_argument("--convention", action="append", default=[], metavar="KEY=VALUE", help="for dense")
        subparser.add_argument(
            "--metrics", nargs="+", action="extend", metavar="NAME", help="such as C M, or your own [NAME=]module:Class"
        )
        subparser.add_argument(
            "--per-video", type=Path, metavar="FILE", help="write each video's scores: .csv or .json"
        )
        for option, what in (("--", "predictions"), ("--reference-", "references")):
            holds, count = f"which holds the {what}' id, text, times, start or end", f"the {what}' records that count"
            subparser.add_argument(f"{option}field", action="append", default=[], metavar="ROLE=NAME", help=holds)
            subparser.add_argument(f"{option}where", action="append", default=[], metavar="KEY=VALUE", help=count)
        subparser.add_argument("--json", action="store_true")

    captions = add("caption", caption, "Caption videos that have no annotations.")
    captions.add_argument("videos", type=Path, nargs="+", metavar="VIDEO", help="a file, or a folder of them")
    captions.add_argument("--model", type=Path, required=True, metavar="DIR")
    captions.add_argument("--events", metavar="0-5,5-9", help="time spans; without them the split is automatic")
    captions.add_argument("--format", choices=["text", "json", "vtt", "srt"], default="text")
    captions.add_argument("--beam", type=int, metavar="N", help="1 is greedy; by default as the model was scored")
    captions.add_argument("--block-ngrams", type=int, metavar="N", help="never repeat N words in a row; 0 is off")
    captions.add_argument("--prose", action="store_true", help="a capital and a full stop, as people write")
    captions.add_argument("--stream", action="append", default=[], metavar="NAME=FILE", help="a stream of your own")
    captions.add_argument("--weights", action="append", default=[], metavar="ROLE=FILE", help="moved extractor weights")
    captions.add_argument("--trust-code", action="store_true", help="let the modules that the model names run")

    commands.add_parser("link").set_defaults(command=workflow.link)  # private: DVC's first stage
    job = commands.add_parser("job")  # private: what the workflow's rules call
    job.set_defaults(command=workflow.job)
    job.add_argument("settings", type=Path)
    job.add_argument("description")
    job.add_argument("step")
    job.add_argument("log", type=Path)
    job.add_argument("param", nargs="?", default="")
    return parser
