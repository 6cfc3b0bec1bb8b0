"""Where a data set's raw files are: the user's, or those that a job downloads or draws."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.files import read_record
from vltint._base.layout import DataPaths
from vltint._base.userfiles import TIMED_SUFFIXES
from vltint._study.study import Study
from vltint._workflow import digests
from vltint.config.data import Dataset, Download
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.features.streams.alignment import FeatureStore
from vltint.reporting.results import Scored

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.[\w.-]+)?)$", re.IGNORECASE)
_MART_ENDINGS = ("_resnet.npy", "_bn.npy")


@dataclass(frozen=True)
class Source:
    """A file or folder that jobs read, and that DVC does not carry."""

    path: Path
    setting: str  # that names it
    witness: Path  # an output whose record says what it held
    suffixes: tuple[str, ...] = ()  # of the files that count, if it is a folder
    is_archive: bool = False
    copy: Path | None = None  # of what was read from it, kept with the results

    @property
    def is_present(self) -> bool:
        return self.path.is_dir() if self.suffixes else self.path.is_file()

    @property
    def stand_in(self) -> Path | None:
        return self.copy if self.copy and not self.path.exists() and self.copy.exists() else None

    @property
    def is_lost(self) -> bool:
        return not (self.path.exists() or self.stand_in)

    @property
    def digest(self) -> str:
        return digests.of_folder(self.path, self.suffixes) if self.suffixes else str(digests.of_file(self.path))[:20]


def annotation_file(paths: DataPaths, dataset: Dataset, name: str) -> Path:
    if dataset.synthetic or name in annotation_downloads(dataset):
        return paths.raw / name
    return Path(_as_given(dataset, name)).expanduser()


def _as_given(dataset: Dataset, name: str) -> str:
    return name if name.startswith("~") else str(Path(dataset.annotations or ".", name))


def annotation_downloads(dataset: Dataset) -> dict[str, Download]:
    names = [] if dataset.annotations else [name for names in dataset.splits.values() for name in names]
    return {name: dataset.downloads[name] for name in names if name in dataset.downloads}


def video_archives(dataset: Dataset) -> list[Path]:
    """The user's archives and their parts, if `videos` names any."""
    given = [Path(name).expanduser() for name in dataset.videos or ()]
    return given if len(given) > 1 or (given and _ARCHIVE.search(given[0].name) and not given[0].is_dir()) else []


def fetches_videos(dataset: Dataset) -> bool:
    """Whether a job downloads or unpacks them."""
    return not (dataset.synthetic or dataset.is_imported) and (not dataset.videos or bool(video_archives(dataset)))


def archive_names(dataset: Dataset) -> list[str]:
    """A checksum names the content, so a new address for it is no reason to fetch it again."""
    if (archives := video_archives(dataset)) or not dataset.video_download:
        return [path.name for path in archives]
    return [source.sha256 or name for name, source in dataset.video_download.parts.items()]


def media_folders(paths: DataPaths, dataset: Dataset) -> dict[str, tuple[Path, tuple[str, ...]]]:
    """The files that make up one video: each one's role, folder and possible endings."""
    if features := dataset.features:
        if features.kind == "mart":
            return {ending: (Path(features.environment).expanduser(), (ending,)) for ending in _MART_ENDINGS}
        ending = ".json" if features.kind == "vltint" else ".npy"
        return {part: (Path(folder).expanduser(), (ending,)) for part, folder in features.folders.items()}
    if dataset.videos and not video_archives(dataset):
        return {"video": (Path(dataset.videos[0]).expanduser(), VIDEO_SUFFIXES)}
    return {"video": (paths.raw / "videos", VIDEO_SUFFIXES)}


def users_annotations(study: Study, name: str) -> list[Source]:
    dataset, paths = study.datasets[name], DataPaths(study.name, name)
    fetched = annotation_downloads(dataset)
    return [
        _annotations(given, f"datasets.{name}.{setting}", paths.ids, paths.copy_of(given))
        for split, files in dataset.splits.items()
        for setting in ["annotations" if dataset.annotations else f"splits.{split}"]
        for file in files
        if not dataset.synthetic and file not in fetched
        for given in [_as_given(dataset, file)]
    ]


def _annotations(given: str, setting: str, witness: Path, copy: Path) -> Source:
    path = Path(given).expanduser()
    return Source(path, setting, witness, TIMED_SUFFIXES if path.is_dir() else (), copy=copy)


def users_archives(study: Study, name: str) -> list[Source]:
    dataset, listing = study.datasets[name], DataPaths(study.name, name).listing
    archives = video_archives(dataset) if fetches_videos(dataset) else []
    return [Source(path, f"datasets.{name}.videos", listing, is_archive=True) for path in archives]


def media(study: Study, name: str) -> list[Source]:
    dataset, paths = study.datasets[name], DataPaths(study.name, name)
    sources = []
    for role, (folder, suffixes) in media_folders(paths, dataset).items():
        setting = f"features.{'environment' if role in _MART_ENDINGS else role}" if dataset.features else "videos"
        sources.append(Source(folder, f"datasets.{name}.{setting}", paths.listing, suffixes))
    return sources


def stream_files(study: Study, name: str, stream: str) -> list[Source]:
    settings, setting = study.datasets[name].streams[stream], f"datasets.{name}.streams.{stream}"
    witness = DataPaths(study.name, name).stream_listing(stream)
    if settings.holds_many:
        return [Source(Path(file).expanduser(), setting, witness) for file in settings.files]
    return [Source(settings.folder, setting, witness, settings.endings)]


def feature_store(
    study: Study, name: str, parts: Iterable[str], extractor: dict[str, Any] | None = None
) -> FeatureStore:
    """Of the stored tracks it reads those among `parts`, and the environment, which gives the snippets."""
    paths, read = DataPaths(study.name, name), (*parts, "environment")
    folders = {stream: track_folder(study, name, stream) for stream in study.tracks_of(name) if stream in read}
    return FeatureStore(paths.features, folders, extractor, None if study.parts else study.extractors.snippets)


def track_folder(study: Study, name: str, stream: str) -> Path:
    paths = DataPaths(study.name, name)
    return paths.stream(stream) if stream in study.datasets[name].streams else paths.transcripts


def track_listings(study: Study, name: str) -> dict[str, list[Path]]:
    """The files that list each stream's videos. The environment comes first."""
    paths, data = DataPaths(study.name, name), study.datasets[name]
    shards = [paths.transcript_shard(number) for number in range(data.shards)]
    streams = sorted(study.tracks_of(name), key=lambda stream: stream != "environment")
    return {stream: [paths.stream_listing(stream)] if stream in data.streams else shards for stream in streams}


def share_of(videos: dict[str, Any], shard: int, shards: int) -> dict[str, Any]:
    """By hash, so that adding a video moves no other."""
    return {name: each for name, each in videos.items() if int(fingerprints.of_value(name), 16) % shards == shard}


def video_files(study: Study, name: str) -> dict[str, Path]:
    """Each listed video's file, by its id."""
    paths = DataPaths(study.name, name)
    folder, _ = media_folders(paths, study.datasets[name])["video"]
    return {
        video: folder / entry["files"]["video"] for video, entry in read_record(paths.listing, "data")["videos"].items()
    }


def stream_words(study: Study, name: str, variant: str) -> dict[str, Path]:
    """The file with the vocabulary of each extra stream of words that the variant reads."""
    streams, paths = study.datasets[name].streams, DataPaths(study.name, name)
    extra = study.variants[variant].model.extra_streams
    return {s: paths.stream_words(s) for s in extra if s not in streams or streams[s].kind_as(s) == "words"}


def scene_word_captions(study: Study, name: str) -> list[Source]:
    file, paths = study.datasets[name].scene_word_captions, DataPaths(study.name, name)
    copy = paths.copy_of(f"scene words/{file}")  # apart from a split's copy of the same file
    return [_annotations(file, f"datasets.{name}.scene_word_captions", paths.text, copy)] if file else []


def system_files(study: Study) -> dict[Scored, Source]:
    """The file of each run that is given as one."""
    return {
        scored: Source(
            Path(file).expanduser(), f"{row.setting}.{name}.{split}", scored.scores, copy=scored.paths.copy_of(file)
        )
        for row in study.rows.values()
        for (name, split, seed), file in row.files.items()
        for scored in [Scored(study.name, name, row.name, seed, split)]
    }


def data_sources(study: Study) -> Iterator[Source]:
    """All that the user supplies for the data sets."""
    for name, dataset in study.datasets.items():
        yield from (*users_annotations(study, name), *scene_word_captions(study, name))
        yield from (source for stream in study.streams_of(name) for source in stream_files(study, name, stream))
        if study.lists_videos(name) and not dataset.synthetic:
            yield from users_archives(study, name) if fetches_videos(dataset) else media(study, name)
