"""The speech of one shard of a data set's videos. A video whose transcript is current is not opened."""

import logging
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, UnusableVideo
from vltint._base.files import NewerFormat, read_arrays, read_record, write_record
from vltint._base.layout import DataPaths
from vltint._base.progress import bar
from vltint._workflow import identities, kept
from vltint._workflow.job import Task
from vltint._workflow.locations import media_folders, share_of
from vltint.data.folders import require_folder
from vltint.features.speech import Transcriber
from vltint.features.store import feature_path
from vltint.features.streams.track import Track, write_track

logger = logging.getLogger(__name__)


def transcribe(task: Task, dataset: str, shard: int) -> None:
    data, paths = task.study.datasets[dataset], DataPaths(task.study.name, dataset)
    share = share_of(read_record(task.input.listing, "data")["videos"], shard, data.shards)
    transcriber, network = Transcriber(task.study.extractors), identities.speech_of(task.study)
    (folder, _), codes = media_folders(paths, data)["video"], set() if task.forced else task.accepted_code
    videos, lacking, heard = {}, {}, 0
    for name, entry in bar(share.items(), f"transcribe {dataset}/{shard}", "video"):
        path, origin = feature_path(paths.transcripts, name), {"network": network, "source": entry["source"]}
        if not (stored := _stored(path, origin, codes)):
            require_folder(folder)
            try:
                stored = track, length = transcriber.transcribe(folder / entry["files"]["video"])
            except UnusableVideo as error:
                lacking[name] = error.reason
                continue
            write_track(path, track, origin=origin, code=task.param, length=length, checksum=track.fingerprint)
            kept.keep(path)  # now, since the shard may take hours
            heard += 1
        videos[name] = stored[0].summary | {"length": stored[1]}
    logger.info("%s, shard %d: transcribed %d of its %d videos", dataset, shard, heard, len(share))
    write_record(task.output.shard, "data", {"kind": "words", "videos": videos, "lacking": lacking})


def _stored(path: Path, origin: dict[str, Any], codes: set[str]) -> tuple[Track, float] | None:
    """The transcript and its video's length, if they are current."""
    if not path.exists():
        return None
    try:
        arrays, fields = read_arrays(path, "stream")
        if (track := Track(arrays, fields["words"])).fingerprint != fields["checksum"]:
            raise InputError("Its checksum differs.")
    except NewerFormat:
        raise
    except InputError:
        logger.warning("%s is damaged, so it is transcribed again.", path)
        return None
    return (track, fields["length"]) if fields["origin"] == origin and fields["code"] in codes else None
