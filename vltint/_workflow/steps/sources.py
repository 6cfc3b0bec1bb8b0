"""The raw files: downloaded, unpacked or drawn."""

import logging
import shutil
from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.files import check_free_space
from vltint._base.records import record_of
from vltint._workflow.job import Task
from vltint._workflow.locations import video_archives
from vltint.config.data import VideoDownload
from vltint.data.archives import unpack
from vltint.data.download import fetch
from vltint.data.fields import VIDEO_SUFFIXES
from vltint.data.sample import draw_dataset

logger = logging.getLogger(__name__)


def draw_sample(task: Task, dataset: str) -> None:
    synthetic = task.study.datasets[dataset].synthetic
    assert synthetic is not None
    draw_dataset(task.output.videos.parent, synthetic.videos, synthetic.seed)


def fetch_annotations(task: Task, dataset: str, file: str) -> None:
    if record_of(task.output.file):  # an earlier download, and not a file that was put there by hand
        task.output.file.unlink(missing_ok=True)
    fetch(task.study.datasets[dataset].downloads[file], task.output.file)


def fetch_videos(task: Task, dataset: str) -> None:
    settings, raw = task.study.datasets[dataset], task.output.videos.parent
    unpacking = raw / ".unpacking"  # so that a folder of videos is always whole
    if unpacking.exists():
        shutil.rmtree(unpacking)
    remedy = (
        f"Free some space, link {raw} to a larger disk, or set datasets.{dataset}.videos to a folder of the videos."
    )
    if parts := video_archives(settings):
        for part in parts:
            if not part.is_file():
                raise InputError(f"There is no archive at {part.absolute()}. Correct datasets.{dataset}.videos.")
        check_free_space(raw, sum(part.stat().st_size for part in parts), remedy)
    else:
        assert settings.video_download is not None
        parts = _download(dataset, settings.video_download, raw, remedy)
    unpack(parts, unpacking, VIDEO_SUFFIXES)
    unpacking.replace(task.output.videos)
    if not settings.videos:
        logger.warning("%s: unpacked. You can delete %s to free its space.", dataset, raw / "archives")


def _download(dataset: str, download: VideoDownload, raw: Path, remedy: str) -> list[Path]:
    logger.warning(
        "%s: the videos are a download of %.1f GB, and take as much again unpacked. %s",
        dataset,
        download.bytes / 1e9,
        download.terms,
    )
    check_free_space(raw, 2 * download.bytes - _bytes_in(raw), remedy)
    for name, source in download.parts.items():
        fetch(source, raw / "archives" / name)
    return [raw / "archives" / name for name in download.parts]


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
