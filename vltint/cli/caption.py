"""The command that captions."""

import json
import logging
import re
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from vltint._base.allocator import reuse_freed_memory
from vltint._base.errors import InputError, UnusableVideo
from vltint._base.printable import printable

logger = logging.getLogger(__name__)


def caption(options: Namespace) -> None:
    from vltint import Captioner
    from vltint.data.events import predictions_record
    from vltint.data.subtitles import srt, webvtt

    options.videos = [video for given in options.videos for video in _videos_in(given)]
    _check(options)
    events = None if options.events is None else _parse_events(options.events)
    reuse_freed_memory()
    weights = dict(entry.split("=", 1) for entry in options.weights)
    captioner = Captioner(options.model, weights=weights, trust_code=options.trust_code)
    paragraphs = {}
    for video in options.videos:
        streams = {name: file.replace("{id}", video.stem) for name, file in (e.split("=", 1) for e in options.stream)}
        try:
            source = captioner.features(video, streams=streams) if streams else video
            paragraphs[video.stem] = captioner.caption(
                source, events, beam=options.beam, block_ngrams=options.block_ngrams, prose=options.prose
            )
        except UnusableVideo as error:
            logger.error("%s", error)

    if options.format == "json" and paragraphs:
        print(
            json.dumps(
                predictions_record(paragraphs) | {"events": "automatic" if events is None else "given"},
                indent=1,
            )
        )
    for name, sentences in paragraphs.items():
        if options.format == "text":
            # A model trained without full stops writes none, so each sentence gets a line.
            heading = [f"{name}:"] if len(options.videos) > 1 else []
            print(printable("\n".join(heading + [event.sentence for event in sentences])))
        elif options.format != "json":
            sys.stdout.write({"vtt": webvtt, "srt": srt}[options.format](sentences))
    if len(paragraphs) < len(options.videos):
        raise SystemExit(2)


def _videos_in(given: Path) -> list[Path]:
    from vltint.data.fields import VIDEO_SUFFIXES
    from vltint.data.folders import list_files

    if not given.is_dir():
        return [given]
    if not (files := list_files(given, VIDEO_SUFFIXES)):
        raise InputError(f"{given} holds no file ending in {', '.join(VIDEO_SUFFIXES)}. Name other files one by one.")
    return [given / file for file in files]


def _check(options: Namespace) -> None:
    if len(options.videos) > 1 and options.format in ("vtt", "srt"):
        raise InputError("A subtitle file belongs to one video. Give one, or use --format json.")
    for name, count in Counter(video.stem for video in options.videos).items():
        if count > 1:
            raise InputError(f"{count} of the videos are named '{name}'. Caption them in separate calls.")
    for video in options.videos:
        if not video.is_file():
            raise InputError(f"There is no video at {video}. Check the path.")
    for entry in options.stream:
        if "=" not in entry or (len(options.videos) > 1 and "{id}" not in entry):
            raise InputError(f"--stream: '{entry}' must have the form NAME=FILE, with {{id}} for several videos.")
    for entry in options.weights:
        if "=" not in entry:
            raise InputError(f"--weights: '{entry}' must have the form ROLE=FILE, such as clip=weights.safetensors.")


def _parse_events(text: str) -> list[tuple[float, float]]:
    from vltint.data.fields import seconds

    events = []
    for span in text.strip(" ,").split(","):
        times = re.split("[-\u2013]", span)
        if len(times) != 2:
            raise InputError(f"--events: '{span}' is not a time span. Write them as 0-5,5-9.5,1:05-1:20.")
        events.append((seconds(times[0], "--events"), seconds(times[1], "--events")))
    return events
