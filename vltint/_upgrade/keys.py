"""Version 0.1 kept a receipt for each job, with a key of its settings and inputs. This computes those keys again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.files import read_record
from vltint._base.layout import DataPaths, ModelPaths, ResultPaths, seed_of
from vltint._study.study import Study
from vltint._workflow import digests, locations
from vltint.config.data import TRAIN
from vltint.data.folders import list_files
from vltint.features.identity import feature_identity, identity
from vltint.reporting.results import scored_runs

RECEIPT = ".receipt.json"
_BULK_BYTES = 512 * 1024**2


def _sampled(path: Path) -> str | None:
    return fingerprints.of_samples(path) if path.is_file() else None


def _of_file(path: Path) -> str | None:
    bulk = path.suffix == ".safetensors" or (path.is_file() and path.stat().st_size > _BULK_BYTES)
    return _sampled(path) if bulk else (digest := digests.of_file(path)) and digest[:20]


def _files(*paths: Path) -> dict[str, str | None]:
    return {path.as_posix(): _of_file(path) for path in paths}


@dataclass
class OldJobs:
    """One data set's jobs. Each method named for a rule gives that job's key, as its receipt would hold it."""

    study: Study
    name: str
    _receipt: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.dataset = self.study.datasets[self.name]
        self.data, self.results = DataPaths(self.study.name, self.name), ResultPaths(self.study.name)

    def valid_receipt(self, rule: str, wildcards: Mapping[str, str]) -> dict[str, Any] | None:
        """The job's receipt, if its settings, inputs and outputs are still what that says."""
        if not hasattr(self, f"_{rule}"):
            return None
        path = self._receipt_path(rule, wildcards)
        if not path.exists():
            return None
        self._receipt = read_record(path, "receipt")
        if any(_of_file(Path(file)) != made for file, made in self._receipt["outputs"].items()):
            return None
        if rule in ("embed_text", "pick_frames", "train", "predict", "inspect_attention") and not self._index:
            return None
        return self._receipt if self._receipt["key"] == getattr(self, f"_{rule}")(wildcards) else None

    def _receipt_path(self, rule: str, job: Mapping[str, str]) -> Path:
        if rule == "train":
            return self.results.model(self.name, job["variant"], job["seed"]).folder / RECEIPT
        if rule == "predict":
            return self.results.evaluations / self.name / job["row"] / job["run"] / RECEIPT
        if rule in ("inspect_attention", "score"):
            return self.results.evaluations / self.name / f".{rule.removeprefix('inspect_')}{RECEIPT}"
        folder = self.data.raw if rule in ("draw_sample", "fetch_videos") else self.data.root
        return folder / ".receipts" / (f"extract.{job['shard']}.json" if rule == "extract" else f"{rule}.json")

    def _key(self, rule: str, settings: Any, inputs: Mapping[str, Any], *wildcards: str) -> str:
        return fingerprints.of_value(["/".join([rule, self.name, *wildcards]), settings, inputs])

    def _outside(self, label: str, path: Path, suffixes: tuple[str, ...] = ()) -> str | None:
        if not path.exists() and self._receipt["external"].get(label) == str(path):
            return self._receipt["inputs"][label]
        if not suffixes:
            return _of_file(path)
        return fingerprints.of_value([(file, _sampled(path / file)) for file in list_files(path, suffixes)])

    @property
    def _index(self) -> dict[str, Any]:
        return read_record(self.data.index, "data") if self.data.index.exists() else {}

    def _features(self, split: str, part: str | None = None) -> str:
        of_split = self._index["fingerprints"].get(split, {})
        return fingerprints.of_value(of_split if part is None else of_split.get(part))

    def _drawn(self) -> list[Any]:
        synthetic = self.dataset.synthetic
        return [synthetic.model_dump(mode="json", exclude_defaults=True)] if synthetic else []

    def _unpacked(self) -> list[Any]:
        return [locations.archive_names(self.dataset)] if locations.fetches_videos(self.dataset) else []

    def _draw_sample(self, _: Any) -> str:
        return self._key("draw_sample", self._drawn()[0], {})

    def _fetch_videos(self, _: Any) -> str:
        archives = enumerate(locations.video_archives(self.dataset))
        inputs = {f"part {number}": self._outside(f"part {number}", path) for number, path in archives}
        return self._key("fetch_videos", self._unpacked()[0], inputs)

    def _read_annotations(self, _: Any) -> str:
        downloads = {name: d.sha256 or d.urls for name, d in locations.annotation_downloads(self.dataset).items()}
        files = {
            f"{split} {number}": locations.annotation_file(self.data, self.dataset, name)
            for split, names in self.dataset.splits.items()
            for number, name in enumerate(names)
        }
        inputs = {label: self._outside(label, path) for label, path in files.items()}
        return self._key("read_annotations", self._drawn() or ([downloads] if downloads else []), inputs)

    def _list_videos(self, _: Any) -> str:
        folders = locations.media_folders(self.data, self.dataset)
        inputs = {role: self._outside(role, *place) for role, place in folders.items()}
        return self._key("list_videos", self._drawn() or self._unpacked(), inputs | {"ids": _of_file(self.data.ids)})

    def _extract(self, job: Mapping[str, str]) -> str:
        extractor = feature_identity(self.study.extractors, self.dataset.features, _sampled)
        settings = [extractor, self.study.parts, self.dataset.shards]
        return self._key("extract", settings, _files(self.data.listing), job["shard"])

    def _index_features(self, _: Any) -> str:
        data, dataset = self.data, self.dataset
        read = (data.listing, data.ids, *map(data.annotations, dataset.splits), *map(data.shard, range(dataset.shards)))
        return self._key("index_features", [dataset.min_coverage, dataset.validation], _files(*read))

    def _embed_text(self, _: Any) -> str:
        extractors = self.study.extractors
        settings = [extractors.name, identity(extractors, _sampled)["weights"].get("clip"), bool(self.dataset.features)]
        labels = fingerprints.of_value(self._index["imported_labels"])
        return self._key("embed_text", settings, _files(self.data.usable(TRAIN)) | {"labels": labels})

    def _pick_frames(self, _: Any) -> str:
        split = self.dataset.validation
        return self._key("pick_frames", None, _files(self.data.usable(split)) | {"features": self._features(split)})

    def _train(self, job: Mapping[str, str]) -> str:
        return self.training_key(job["variant"], int(job["seed"]))

    def training_key(self, name: str, seed: int) -> str:
        """Version 0.2 named its checkpoints by it too, with the later settings where they are used."""
        data, variant, splits = self.data, self.study.variants[name], (TRAIN, self.dataset.validation)
        words = locations.stream_words(self.study, self.name, name).values()
        inputs = _files(*map(data.usable, splits), data.text, data.sentence_vectors, *words)
        inputs["extractors"] = fingerprints.of_value(self._index["extractor"])
        inputs |= {f"{split} {part}": self._features(split, part) for split in splits for part in variant.model.parts}
        if variant.start:
            inputs["start"] = f"{digests.of_file(ModelPaths(variant.start.folder(seed)).card)} {variant.start.train}"
        sections = (variant.model, variant.loss, variant.training)
        settings = [
            *(each.model_dump(mode="json", exclude_defaults=True) for each in sections),
            self.dataset.max_events,
        ]
        return self._key("train", settings, inputs | self.dataset.validation_setting, name, str(seed))

    def _predict(self, job: Mapping[str, str]) -> str:
        row, seed = self.study.row_in(job["row"]), str(seed_of(job["run"]))
        variant, splits = self.study.variants[row.run_owner], self.dataset.evaluated + [TRAIN] * row.needs_training
        inputs = _files(*map(self.data.usable, splits), self.results.model(self.name, row.run_owner, seed).card)
        inputs |= {f"{split} {part}": self._features(split, part) for split in splits for part in variant.model.parts}
        decoding = variant.decoding.model_dump(mode="json", exclude_defaults=True)
        return self._key("predict", decoding, inputs, job["row"], seed)

    def _inspect_attention(self, _: Any) -> str:
        card = self.results.model(self.name, str(self.study.lead), self.study.seeds[0]).card
        inputs = _files(card, self.data.frames) | {"features": self._features(self.dataset.validation)}
        return self._key("inspect_attention", None, inputs)

    def _score(self, _: Any) -> str:
        systems = locations.system_files(self.study)
        files = {
            str(scored[1:]): systems[scored].path if scored in systems else scored.predictions
            for scored in scored_runs(self.study)
            if scored.dataset == self.name and self.study.rows[scored.row].is_listed
        }
        inputs = {label: self._outside(label, path) for label, path in files.items()}
        for split in self.dataset.evaluated:
            inputs |= _files(self.data.annotations(split), self.data.usable(split))
        # Java, which version 0.1 needed for METEOR, may or may not have been installed.
        keys = [self._key("score", [self.dataset.missing_videos, had_java], inputs) for had_java in (True, False)]
        return keys[keys[1] == self._receipt["key"]]
