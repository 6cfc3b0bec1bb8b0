"""One shard of a data set's videos. A video whose features are current is not opened."""

import logging
import pkgutil
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from vltint._base.allocator import reuse_freed_memory
from vltint._base.errors import InputError, UnusableVideo
from vltint._base.files import NewerFormat, read_record, write_record
from vltint._base.layout import DataPaths
from vltint._base.progress import bar
from vltint._workflow import identities, kept
from vltint._workflow.job import Task
from vltint._workflow.locations import media_folders, share_of
from vltint.config.base import Part
from vltint.data.folders import require_folder
from vltint.features.base import Extractors
from vltint.features.class_names import IMPORTER_CLASS
from vltint.features.presets import build_extractors
from vltint.features.store import Features, Origin, feature_path, read_features, write_features

logger = logging.getLogger(__name__)

Listing = dict[str, dict[str, Any]]  # entries of videos.json, by id


def extract(task: Task, dataset: str, shard: int) -> None:
    worker, shards = _Worker(task, dataset), task.study.datasets[dataset].shards
    share = share_of(read_record(task.input.listing, "data")["videos"], shard, shards)
    videos, unusable = {}, {}
    for name, outcome in bar(worker.features_of(share), f"extract {dataset}/{shard}", "video", total=len(share)):
        if isinstance(outcome, UnusableVideo):
            unusable[name] = outcome.reason
        else:
            videos[name] = worker.summary(name, outcome)
    logger.info("%s, shard %d: extracted %d of its %d videos", dataset, shard, worker.extracted, len(share))
    write_record(
        task.output.shard,
        "data",
        {
            "extractor": worker.identity,
            "videos": {name: videos[name] for name in share if name in videos},
            "unusable": unusable,
        },
    )


class _Worker:
    def __init__(self, task: Task, dataset: str) -> None:
        self.task, self.dataset, self.paths = (
            task,
            task.study.datasets[dataset],
            DataPaths(task.study.name, dataset),
        )
        self.identity, imported = identities.features_of(task.study, dataset), self.dataset.features
        # By name, so that it is no part of the code that reads videos.
        self.importer = imported and pkgutil.resolve_name(IMPORTER_CLASS)(imported, task.study.extractors.max_agents)
        self.accepted_code = task.accepted_code
        self.extracted = 0

    @cached_property
    def extractors(self) -> Extractors:
        reuse_freed_memory()
        return build_extractors(self.task.study.extractors)

    def features_of(self, listed: Listing) -> Iterator[tuple[str, Features | UnusableVideo]]:
        """Those that are current come first. The rest are extracted together with those that lack the same parts."""
        lacking: dict[tuple[Part, ...], Listing] = {}
        for name, entry in listed.items():
            stored = None if self.task.forced else self._stored(name, entry["source"])
            wanted = tuple(part for part in self.task.study.parts if stored is None or not stored.has(part))
            if stored is not None and not wanted:
                yield name, stored
            else:
                lacking.setdefault(wanted, {})[name] = entry
        for parts, group in lacking.items():
            for name, outcome in zip(group, self._extract(group, parts), strict=True):
                if isinstance(outcome, Features):
                    outcome = self._store(name, group[name]["source"], outcome, parts)
                yield name, outcome

    def _store(self, name: str, source: str, features: Features, parts: Collection[Part]) -> Features:
        if len(parts) < len(self.task.study.parts) and (stored := self._stored(name, source)):
            features = Features(stored.duration, features.arrays | stored.arrays, features.labels | stored.labels)
        path = feature_path(self.paths.features, name)
        write_features(path, features, Origin(self.identity, source, self.task.param))
        kept.keep(path)  # now, since the shard may take hours
        self.extracted += 1
        return features

    def _stored(self, name: str, source: str) -> Features | None:
        path = feature_path(self.paths.features, name)
        if not path.exists():
            return None
        try:
            features, origin = read_features(path, verify=True)
        except NewerFormat:
            raise
        except InputError:
            logger.warning("%s is damaged, so it is extracted again.", path)
            return None
        current = origin.extractor == self.identity and origin.source == source and origin.code in self.accepted_code
        return features if current else None

    def _extract(self, listed: Listing, parts: Collection[Part]) -> Iterator[Features | UnusableVideo]:
        folders = {role: folder for role, (folder, _) in media_folders(self.paths, self.dataset).items()}
        for folder in folders.values():
            require_folder(folder)
        files = {name: {role: folders[role] / each["files"][role] for role in folders} for name, each in listed.items()}
        if importer := self.importer:
            return (_imported(importer, name, files[name], listed[name]["duration"], parts) for name in listed)
        return self.extractors._extract_each([each["video"] for each in files.values()], parts)

    def summary(self, name: str, features: Features) -> dict[str, Any]:
        parts = self.task.study.parts
        summary = {
            "duration": features.duration,
            "fingerprints": {part: features.fingerprint(part) for part in parts},
            "widths": {part: features.arrays[part].shape[1] for part in parts if part in features.arrays},
        }
        if self.importer:
            summary["rows"] = features.snippets
        if self.importer and self.importer.lacks_timing(name):
            summary["lacks_timing"] = True
        if self.importer and "words" in parts:
            summary["labels"] = sorted({word for words in features.labels["words"] for word in words})
        return summary


def _imported(
    importer: Any, name: str, files: dict[str, Path], duration: float | None, parts: Collection[Part]
) -> Features | UnusableVideo:
    try:
        return importer.read(name, files, duration, parts)
    except InputError as error:
        return UnusableVideo(next(iter(files.values())), str(error).rstrip("."))
