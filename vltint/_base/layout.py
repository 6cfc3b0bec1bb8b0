"""Where a study's files lie, relative to the workspace."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from vltint._base import fingerprints

PARAMS = Path("params.yaml")
STATE = Path(".vltint")  # local to this machine: locks, links, checkpoints and kept results
PLANNING = Path(".snakemake/vltint")  # the same, for what a dry run writes too


def home() -> Path:
    """The user's workspace. `dvc exp run --temp` and `--queue` run in a copy of it, which they then delete."""
    here, root = Path.cwd(), os.environ.get("DVC_ROOT")
    if not (root and here.is_relative_to(Path(root, ".dvc/tmp").resolve())):
        return Path()
    copy = next(folder for folder in (here, *here.parents) if (folder / ".dvc").is_dir())
    return Path(os.path.relpath(Path(root).resolve() / here.relative_to(copy)))


def dvc_experiment() -> str | None:
    return os.environ.get("DVC_EXP_NAME") or None


def revisions_file(study: str) -> Path:
    return Path("data", study, "revisions.json")


def file_name(text: str) -> str:
    """A safe file name that differs for different texts."""
    name = re.sub(r"^\.", "%2E", quote(text, safe=""))
    return name if len(name) <= 200 else f"{name[:100]}~{fingerprints.of_value(text)}"


def _copy_of(given: str) -> Path:
    """By the path as params.yaml gives it, so that a copy stands in for no other file of its name."""
    return Path("sources", fingerprints.of_value(given)[:8], f"{Path(given).name}.read.json")


def run_name(seed: int | None) -> str:
    """The folder of one run of a row. A row without seeds has a single run."""
    return "given" if seed is None else f"seed{seed}"


def seed_of(run: str) -> int | None:
    return None if run == "given" else int(run.removeprefix("seed"))


class DataPaths:
    """A data set's files. Here and below, the rules give their wildcards as the names."""

    def __init__(self, study: str, dataset: str) -> None:
        self.study, self.dataset = study, dataset
        self.raw = Path("raw", dataset)
        self.root = root = Path("data", study, dataset)
        self.ids = root / "ids.json"
        self.listing = root / "videos.json"
        self.features = root / "features"
        self.transcripts = root / "transcripts"
        self.index = root / "index.json"
        self.coverage = root / "coverage.json"
        self.text = root / "text.safetensors"
        self.sentence_vectors = root / "sentences.safetensors"
        self.frames = root / "frames.json"

    def annotations(self, split: str) -> Path:
        return self.root / "annotations" / f"{split}.json"

    def usable(self, split: str) -> Path:
        return self.root / "usable" / f"{split}.json"

    def copy_of(self, given: str) -> Path:
        return self.root / _copy_of(given)

    def shard(self, number: int | str) -> Path:
        return self.root / "shards" / f"{number}.json"

    def transcript_shard(self, number: int | str) -> Path:
        return self.transcripts / "shards" / f"{number}.json"

    def stream(self, name: str) -> Path:
        """A folder with a file per video."""
        return self.root / "streams" / name

    def stream_listing(self, name: str) -> Path:
        return self.root / "streams" / f"{name}.json"

    def stream_words(self, name: str) -> Path:
        return self.root / "streams" / f"{name}.words.safetensors"


class ModelPaths:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = folder / "model.json"
        self.weights = folder / "model.safetensors"
        self.files = folder / "files"  # what the model saves itself, such as a tokenizer
        self.history = folder / "history.csv"
        self.run = folder / "run.json"
        self.decoding = folder / "decoding.json"
        self.modules = folder / "modules"


class EvaluationPaths:
    """The files of one run of a row."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.decoding = folder, folder / "decoding.json"

    def predictions(self, split: str) -> Path:
        return self.folder / f"predictions.{split}.json"

    def scores(self, split: str) -> Path:
        return self.folder / f"scores.{split}.json"

    def statistics(self, split: str) -> Path:
        return self.folder / f"statistics.{split}.safetensors"

    def copy_of(self, given: str) -> Path:
        return self.folder / _copy_of(given)


class ResultPaths:
    def __init__(self, study: str) -> None:
        self.root = root = Path("results", study)
        self.models = root / "models"
        self.evaluations = root / "evaluations"
        self.tables = root / "tables"
        self.curves = root / "curves"
        self.frames = root / "frames"  # pictures from the videos, outside DVC's outputs so that it does not share them
        self.figures = root / "figures"  # which hold such pictures too
        self.citations = self.tables / "citations.bib"
        self.metrics = root / "metrics.json"
        self.summary = root / "summary.json"
        self.report = root / "report.html"
        self.mirror_state = STATE / study / "mirrored.json"  # local to this machine, like MLflow's database

    def model(self, dataset: str, variant: str, seed: int | str) -> ModelPaths:
        return ModelPaths(self.models / dataset / variant / f"seed{seed}")

    def evaluation(self, dataset: str, row: str, seed: int | None) -> EvaluationPaths:
        return EvaluationPaths(self.evaluations / dataset / file_name(row) / run_name(seed))

    def attention(self, dataset: str) -> Path:
        return self.evaluations / dataset / ".attention.json"

    def timing(self, dataset: str) -> Path:
        return self.evaluations / dataset / ".timing.json"

    def table(self, name: str, suffix: str) -> Path:
        return self.tables / f"{name}.{suffix}"

    def table_notes(self, name: str) -> Path:
        return self.tables / "notes" / f"{name}.tex"

    def figure(self, name: str) -> Path:
        return self.figures / f"{name}.pdf"

    def curve(self, dataset: str, variant: str, seed: int | str) -> Path:
        """A copy of a training's history, for `dvc plots`."""
        return self.curves / dataset / f"{variant}.seed{seed}.csv"

    def curves_picture(self, dataset: str) -> Path:
        return self.curves / f"{dataset}.png"
