"""Pictures, subtitles and weights that versions 0.1 and 0.2 misread. Only what those spoilt is redone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vltint._base.errors import InputError, a_few
from vltint._base.files import write_record
from vltint._base.layout import DataPaths
from vltint._base.progress import bar
from vltint._base.userfiles import TIMED_SUFFIXES
from vltint._study.study import Study
from vltint._upgrade.misread import MISREAD, delete_features
from vltint._upgrade.step import Step, make_stale
from vltint._workflow import kept, locations
from vltint.data.cues import has_rolling_lines
from vltint.data.folders import list_files
from vltint.features.store import feature_path


def _waiting(study: Study, dataset: str) -> Path:
    """Its presence says that the data set's videos have yet to be checked, once they are on this machine."""
    return DataPaths(study.name, dataset).root / "unchecked.json"


def pictures(study: Study, is_outdated: bool) -> Iterator[Step]:
    for name, dataset in study.datasets.items():
        paths, waiting = DataPaths(study.name, name), _waiting(study, name)
        is_from_videos = study.extracts(name) and dataset.has_videos and not dataset.synthetic
        if not (is_from_videos and paths.listing.exists() and (is_outdated or waiting.exists())):
            continue
        if all(source.is_present for source in locations.media(study, name)):
            files, is_users = locations.video_files(study, name), ":" in study.extractors.name
            stored = [video for video in files if feature_path(paths.features, video).exists()]
            if wrong := [
                each for each in bar(stored, f"check {name}", "video") if _was_shown_wrongly(files[each], is_users)
            ]:
                description = (
                    f"Extract again the videos of {name} that were not seen as a player shows them: {a_few(wrong)}."
                )
                yield Step(
                    description, partial(delete_features, [feature_path(paths.features, each) for each in wrong])
                )
            if waiting.exists():
                yield Step(f"Note that {name}'s videos have been checked.", partial(_checked, waiting))
        elif not waiting.exists():
            description = f"Note that {name}'s videos are to be checked when they are on this machine."
            yield Step(description, partial(write_record, waiting, "data", {}))


def _checked(waiting: Path) -> None:
    kept.forget(waiting)
    waiting.unlink()


def _was_shown_wrongly(path: Path, is_users: bool) -> bool:
    """Our own extractors turned a frame upright themselves."""
    from av.stream import Disposition  # slow to import

    from vltint.data.display import filters_for
    from vltint.data.video import VideoFile

    try:
        video = VideoFile(path)
        with video._open() as (container, stream):
            first = next(each for each in container.streams.video if not each.disposition & Disposition.attached_pic)
            frame = next(video._decoded(container, stream), None)
            mended = set(filters_for(frame, stream.sample_aspect_ratio)) if frame else set()
            return first.index != stream.index or bool(mended if is_users else mended - {"turn"})
    except InputError:  # extraction deals with a file that is missing or damaged
        return False


def activations(study: Study) -> Iterator[Step]:
    """open_clip's QuickGELU weights ran with the plain GELU, unless the architecture's name said otherwise."""
    named = {
        role: n for role, n in study.extractors.changed_networks.items() if n.library == "open_clip" and not n.folder
    }
    if not (named := {role: each for role, each in named.items() if "/" in each.name and ":" not in each.name}):
        return
    from vltint.features.networks.from_open_clip import lacks_its_activation  # slow to import

    roles = {role for role, network in named.items() if lacks_its_activation(*network.name.split("/", 1))}
    for name, dataset in study.datasets.items():
        paths = DataPaths(study.name, name)
        sees = "backbone" in roles or ("words" in roles and "words" in study.parts)
        if sees and not dataset.is_imported and (files := list(paths.features.glob("*.safetensors"))):
            yield Step(
                f"Extract {name} again, with the activation of open_clip's weights.", partial(delete_features, files)
            )
        texts = [paths.text, *map(paths.stream_words, study.tracks_of(name))] if roles & {"words", "text"} else []
        for text in filter(Path.exists, texts):
            yield Step(
                f"Make {text} again, with the activation of open_clip's weights.", partial(make_stale, text, MISREAD)
            )


def subtitles(study: Study) -> Iterator[Step]:
    for name in study.datasets:
        for stream in study.streams_of(name):
            folders = [each.path for each in locations.stream_files(study, name, stream) if each.path.is_dir()]
            listing = DataPaths(study.name, name).stream_listing(stream)
            files = (folder / file for folder in folders for file in list_files(folder, TIMED_SUFFIXES))
            if listing.exists() and any(map(has_rolling_lines, files)):
                description = f"Import {name}'s {stream} again, with each line of its subtitles once."
                yield Step(description, partial(make_stale, listing, MISREAD))
