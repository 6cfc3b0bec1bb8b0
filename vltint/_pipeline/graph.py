"""A study's jobs: what each reads, writes and waits for. The Snakemake rules take their edges from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vltint import _fingerprints, _tracking
from vltint._config.components import DECODERS, Settings
from vltint._config.study import SWAPPED, TRAIN, Study, Variant
from vltint._evaluation.meteor import java_available
from vltint._evaluation.results import scored_files
from vltint._extraction import feature_identity, identity
from vltint._layout import HISTORY, MODEL_CARD, MODEL_WEIGHTS, RUN, STATE, DataPaths, ResultPaths
from vltint._pipeline import locations
from vltint._pipeline.job import Input, Job

_RECEIPT = ".receipt.json"
_TEMPLATE = Path(__file__).parents[1] / "_reporting/report.html.jinja"


def build_jobs(study: Study) -> list[Job]:
    """Each job comes after those that it needs."""
    jobs: list[Job] = []
    for name in study.datasets:
        data = _DataJobs(study, name)
        jobs += [*data.jobs, *_ResultJobs(study, name, data.by_rule).jobs()]
    return [*jobs, *_study_jobs(study, jobs)]


def _changed(settings: Settings) -> dict[str, Any]:
    """Without defaults, so that a later release can add a setting and keep existing results."""
    return settings.model_dump(mode="json", exclude_defaults=True)


def _files(*paths: Path) -> dict[str, Input]:
    return {path.as_posix(): Input(path) for path in paths}


class _DataJobs:
    """From raw files to the features, the text vectors and the report's frames."""

    def __init__(self, study: Study, name: str) -> None:
        self.study, self.dataset, self.paths = study, study.datasets[name], DataPaths(study.name, name)
        self.jobs: list[Job] = []
        captions_source, videos_source = self._sources()
        annotations = self._annotations(captions_source)
        listing = self._listing(annotations, videos_source)
        index = self._index(annotations, self._shards(listing, videos_source))
        self._text(index)
        self._frames(index, videos_source)
        self.by_rule = {job.rule: job for job in self.jobs}

    def _add(self, rule: str, outputs: list[Path], shard: int | None = None, **fields: Any) -> Job:
        arguments = {"dataset": self.paths.dataset} | ({} if shard is None else {"shard": shard})
        folder = self.paths.raw if fields.get("is_source") else self.paths.root
        receipt = folder / ".receipts" / (f"{rule}.json" if shard is None else f"{rule}.{shard}.json")
        self.jobs.append(Job(rule, arguments, receipt, tuple(outputs), **fields))
        return self.jobs[-1]

    def _sources(self) -> tuple[tuple[Job, ...], tuple[Job, ...]]:
        dataset, raw = self.dataset, self.paths.raw
        if dataset.synthetic:
            outputs = [raw / "videos", *(raw / f"{split}.json" for split in dataset.splits)]
            drawn = (self._add("draw_sample", outputs, settings=_changed(dataset.synthetic), is_source=True),)
            return drawn, drawn
        captions: tuple[Job, ...] = ()
        if downloads := locations.annotation_downloads(dataset):
            # A checksum names the content, so a new address for it is no reason to fetch it again.
            contents = {name: source.sha256 or source.urls for name, source in downloads.items()}
            captions = (
                self._add("fetch_annotations", [raw / n for n in downloads], settings=contents, is_source=True),
            )
        archives = locations.video_archives(dataset)
        if dataset.features or (dataset.videos and not archives):
            return captions, ()
        parts = {} if archives or not dataset.video_download else dataset.video_download.parts
        videos = self._add(
            "fetch_videos",
            [raw / "videos"],
            settings=[source.sha256 or name for name, source in parts.items()] + [path.name for path in archives],
            inputs={f"part {number}": Input(path, external=True) for number, path in enumerate(archives)},
            is_source=True,
        )
        return captions, (videos,)

    @staticmethod
    def _standing_for(sources: tuple[Job, ...]) -> dict[str, Any]:
        """A reader of raw files notices a change in their source even where the files are absent."""
        return {
            "settings": [source.settings for source in sources],
            "modules": tuple(f"vltint._pipeline.steps.{source.rule}" for source in sources),
        }

    def _annotations(self, sources: tuple[Job, ...]) -> Job:
        dataset, paths = self.dataset, self.paths
        inputs = {
            f"{split} {number}": Input(locations.annotation_file(paths, dataset, name), external=True)
            for split, names in dataset.splits.items()
            for number, name in enumerate(names)
        }
        outputs = [paths.ids, *map(paths.annotations, dataset.splits)]
        return self._add("read_annotations", outputs, inputs=inputs, needs=sources, **self._standing_for(sources))

    def _listing(self, annotations: Job, sources: tuple[Job, ...]) -> Job:
        folders = locations.media_folders(self.paths, self.dataset)
        inputs = {role: Input(folder, suffixes, external=True) for role, (folder, suffixes) in folders.items()}
        inputs["ids"] = Input(self.paths.ids)
        fields = self._standing_for(sources)
        return self._add("list_videos", [self.paths.listing], inputs=inputs, needs=(annotations, *sources), **fields)

    def _shards(self, listing: Job, sources: tuple[Job, ...]) -> list[Job]:
        study, dataset = self.study, self.dataset
        return [
            self._add(
                "extract",
                [self.paths.shard(number)],
                shard=number,
                settings=[feature_identity(study.extractors, dataset.features), study.parts, dataset.shards],
                inputs=_files(self.paths.listing),
                needs=(listing, *sources),
                modules=() if dataset.features else (f"vltint._extraction.{study.extractors.name}",),
            )
            for number in range(dataset.shards)
        ]

    def _index(self, annotations: Job, shards: list[Job]) -> Job:
        paths, dataset = self.paths, self.dataset
        return self._add(
            "index_features",
            [paths.index, paths.coverage, *map(paths.usable, dataset.splits)],
            settings=[dataset.min_coverage, dataset.validation],
            inputs=_files(paths.listing, *annotations.outputs, *(shard.outputs[0] for shard in shards)),
            needs=(annotations, *shards),
        )

    def _text(self, index: Job) -> Job:
        extractors = self.study.extractors
        return self._add(
            "embed_text",
            [self.paths.text, self.paths.sentence_vectors],
            settings=[
                extractors.name,
                identity(extractors)["weights"].get("clip"),
                bool(self.dataset.features),
            ],
            inputs=_files(self.paths.usable(TRAIN)) | {"labels": Input(self.paths.index, entry=("imported_labels",))},
            needs=(index,),
            modules=(f"vltint._extraction.{extractors.name}",),
        )

    def _frames(self, index: Job, sources: tuple[Job, ...]) -> Job:
        paths, split = self.paths, self.dataset.validation
        inputs = _files(paths.usable(split)) | {"features": Input(paths.index, entry=("fingerprints", split))}
        return self._add("pick_frames", [paths.frames], inputs=inputs, needs=(index, *sources))


@dataclass
class _ResultJobs:
    """From one data set's features to its models, predictions and scores."""

    study: Study
    name: str
    data_jobs: dict[str, Job]

    def __post_init__(self) -> None:
        self.dataset = self.study.datasets[self.name]
        self.data, self.results = DataPaths(self.study.name, self.name), ResultPaths(self.study.name)

    def jobs(self) -> Iterator[Job]:
        study = self.study
        models = {(variant, seed): self._train(variant, seed) for variant in study.variants for seed in study.seeds}
        predictions = [self._predict(variant, model) for (variant, _), model in models.items()]
        predictions += [self._predict(SWAPPED, models[study.lead, seed]) for seed in study.seeds]
        yield from (*models.values(), *predictions)
        yield self._inspect(models[study.lead, study.seeds[0]])
        yield self._score(predictions)

    def _features(self, variant: Variant, splits: list[str]) -> dict[str, Input]:
        """Only the streams that the variant reads, so that extracting another one retrains nothing."""
        return _files(*map(self.data.usable, splits)) | {
            f"{split} {part}": Input(self.data.index, entry=("fingerprints", split, part))
            for split in splits
            for part in variant.model.parts
        }

    def _train(self, name: str, seed: int) -> Job:
        variant, folder = self.study.variants[name], self.results.model(self.name, name, seed)
        inputs = self._features(variant, [TRAIN, self.dataset.validation])
        inputs |= _files(self.data.text, self.data.sentence_vectors)
        inputs["extractors"] = Input(self.data.index, entry=("extractor",))
        return Job(
            "train",
            {"dataset": self.name, "variant": name, "seed": seed},
            folder / _RECEIPT,
            tuple(folder / file for file in (MODEL_CARD, MODEL_WEIGHTS, HISTORY, RUN)),
            [*map(_changed, (variant.model, variant.loss, variant.training)), self.dataset.max_events],
            inputs,
            (self.data_jobs["index_features"], self.data_jobs["embed_text"]),
            (DECODERS.get(variant.model.decoder, variant.model.decoder).partition(":")[0],),
        )

    def _predict(self, row: str, model: Job) -> Job:
        variant, seed = self.study.variants[model.arguments["variant"]], model.arguments["seed"]
        splits = self.dataset.evaluated
        outputs = [self.results.predictions(self.name, row, seed, split) for split in splits]
        return Job(
            "predict",
            {"dataset": self.name, "row": row, "seed": seed},
            self.results.evaluation(self.name, row, seed) / _RECEIPT,
            (*outputs, self.results.decoding(self.name, row, seed)),
            _changed(variant.decoding),
            self._features(variant, [*splits, TRAIN] if row == SWAPPED else splits) | _files(model.outputs[0]),
            (model,),
            model.modules,
        )

    def _inspect(self, model: Job) -> Job:
        output = self.results.attention(self.name)
        inputs = _files(model.outputs[0], self.data.frames)
        inputs["features"] = Input(self.data.index, entry=("fingerprints", self.dataset.validation))
        receipt = output.with_name(f".attention{_RECEIPT}")
        needs = (model, self.data_jobs["pick_frames"])
        return Job(
            "inspect_attention",
            {"dataset": self.name},
            receipt,
            (output,),
            None,
            inputs,
            needs,
            model.modules,
        )

    def _score(self, predictions: list[Job]) -> Job:
        files = {scored: path for scored, path in scored_files(self.study) if scored.dataset == self.name}
        inputs = {str(tuple(scored)): Input(path, external=scored.seed is None) for scored, path in files.items()}
        inputs |= _files(
            *(path(split) for path in (self.data.annotations, self.data.usable) for split in self.dataset.evaluated)
        )
        return Job(
            "score",
            {"dataset": self.name},
            self.results.root / "evaluations" / self.name / f".score{_RECEIPT}",
            tuple(path(*scored) for scored in files for path in (self.results.scores, self.results.statistics)),
            [self.dataset.missing_videos, java_available()],
            inputs,
            (self.data_jobs["index_features"], *predictions),
        )


def _study_jobs(study: Study, jobs: list[Job]) -> Iterator[Job]:
    results = ResultPaths(study.name)
    measured = tuple(job for job in jobs if job.rule in ("index_features", "train", "predict", "score"))
    inputs = _files(*(path for job in measured for path in job.outputs))
    shown = {
        name: [dataset.title, dataset.validation, bool(dataset.synthetic)] for name, dataset in study.datasets.items()
    }
    settings = [
        shown,
        list(study.variants),
        study.extractors.name,
        [_changed(v.decoding) for v in study.variants.values()],
    ]
    outputs = (results.summary, results.tables, results.curves)
    yield Job("tables", {}, results.tables / _RECEIPT, outputs, settings, inputs, measured)

    figures = tuple(job for job in jobs if job.rule in ("pick_frames", "inspect_attention"))
    report_inputs = inputs | _files(*(job.outputs[0] for job in figures)) | {"template": Input(_TEMPLATE)}
    receipt = results.root / "evaluations" / f".report{_RECEIPT}"
    yield Job("html_report", {}, receipt, (results.report,), settings, report_inputs, (*measured, *figures))

    # The mirror is local to this machine, and so is its receipt.
    store = () if _tracking.server() else (_tracking.LOCAL_STORE,)
    mirrored = [_fingerprints.of_value(_tracking.server()), settings]
    yield Job("track", {}, STATE / study.name / f"track{_RECEIPT}", store, mirrored, inputs, measured, is_mirror=True)
