"""Where a study's files lie, relative to the workspace."""

import os
import re
from dataclasses import dataclass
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


@dataclass(frozen=True)
class DataPaths:
    study: str
    dataset: str

    @property
    def raw(self) -> Path:
        return Path("raw", self.dataset)

    @property
    def root(self) -> Path:
        return Path("data", self.study, self.dataset)

    def annotations(self, split: str) -> Path:
        return self.root / "annotations" / f"{split}.json"

    def copy_of(self, given: str) -> Path:
        return self.root / _copy_of(given)

    @property
    def ids(self) -> Path:
        return self.root / "ids.json"

    @property
    def listing(self) -> Path:
        return self.root / "videos.json"

    @property
    def features(self) -> Path:
        return self.root / "features"

    def shard(self, number: int) -> Path:
        return self.root / "shards" / f"{number}.json"

    def stream(self, name: str) -> Path:
        """A folder with a file per video."""
        return self.root / "streams" / name

    def stream_listing(self, name: str) -> Path:
        return self.root / "streams" / f"{name}.json"

    def stream_words(self, name: str) -> Path:
        return self.root / "streams" / f"{name}.words.safetensors"

    def usable(self, split: str) -> Path:
        return self.root / "usable" / f"{split}.json"

    @property
    def index(self) -> Path:
        return self.root / "index.json"

    @property
    def coverage(self) -> Path:
        return self.root / "coverage.json"

    @property
    def text(self) -> Path:
        return self.root / "text.safetensors"

    @property
    def sentence_vectors(self) -> Path:
        return self.root / "sentences.safetensors"

    @property
    def frames(self) -> Path:
        return self.root / "frames.json"


@dataclass(frozen=True)
class ResultPaths:
    study: str

    @property
    def root(self) -> Path:
        return Path("results", self.study)

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def evaluations(self) -> Path:
        return self.root / "evaluations"

    def model(self, dataset: str, variant: str, seed: int) -> Path:
        return self.models / dataset / variant / f"seed{seed}"

    def evaluation(self, dataset: str, row: str, seed: int | None) -> Path:
        """Another system's predictions have no seed, and nor have those of `retrieval` and `human`."""
        return self.evaluations / dataset / file_name(row) / ("given" if seed is None else f"seed{seed}")

    def predictions(self, dataset: str, row: str, seed: int | None, split: str) -> Path:
        return self.evaluation(dataset, row, seed) / f"predictions.{split}.json"

    def copy_of(self, dataset: str, system: str, given: str) -> Path:
        return self.evaluation(dataset, system, None) / _copy_of(given)

    def decoding(self, dataset: str, row: str, seed: int) -> Path:
        return self.evaluation(dataset, row, seed) / "decoding.json"

    def scores(self, dataset: str, row: str, seed: int | None, split: str) -> Path:
        return self.evaluation(dataset, row, seed) / f"scores.{split}.json"

    def statistics(self, dataset: str, row: str, seed: int | None, split: str) -> Path:
        return self.evaluation(dataset, row, seed) / f"statistics.{split}.safetensors"

    def frames(self, dataset: str) -> Path:
        """Pictures from the videos. It is no output of DVC's, so `dvc push` does not share them."""
        return self.root / "frames" / dataset

    def attention(self, dataset: str) -> Path:
        return self.evaluations / dataset / ".attention.json"

    def timing(self, dataset: str) -> Path:
        return self.evaluations / dataset / ".timing.json"

    @property
    def tables(self) -> Path:
        return self.root / "tables"

    @property
    def curves(self) -> Path:
        return self.root / "curves"

    def curves_picture(self, dataset: str) -> Path:
        return self.curves / f"{dataset}.png"

    @property
    def metrics(self) -> Path:
        return self.root / "metrics.json"

    @property
    def mirror_state(self) -> Path:
        """Local to this machine, like the mirror."""
        return STATE / self.study / "mirrored.json"

    @property
    def summary(self) -> Path:
        return self.root / "summary.json"

    @property
    def report(self) -> Path:
        return self.root / "report.html"


MODEL_CARD, MODEL_WEIGHTS, HISTORY, RUN = "model.json", "model.safetensors", "history.csv", "run.json"
MODEL_DECODING, MODEL_MODULES = "decoding.json", "modules"
