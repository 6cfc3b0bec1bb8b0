"""The rest of the pipeline: loading, extraction, scoring and growth."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
import torch
from isolation import isolated, peak_gb, seconds
from ours import Ours
from random_weights import write_random_weights
from workload import FEATURE_WIDTH, MAX_EVENTS, SNIPPETS, TEXT_WIDTH, Workload

from vltint._base.allocator import reuse_freed_memory
from vltint._base.layout import DataPaths
from vltint.config.base import Part
from vltint.config.features import ExtractorSettings
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings, TrainingSettings
from vltint.data.batch import collate
from vltint.data.events import Event, Video
from vltint.data.splits import References
from vltint.data.video import VideoFile, picture
from vltint.features.loading import TrainingSet, VideoSet, batches
from vltint.features.pixels import PixelsExtractors
from vltint.features.pretrained import PretrainedExtractors
from vltint.features.store import Features, Origin, feature_path, read_features, write_features
from vltint.features.streams.alignment import FeatureStore
from vltint.features.text import build_text
from vltint.features.text_store import TextStore
from vltint.losses import Objective
from vltint.metrics.base import Corpus, measure
from vltint.metrics.registry import BUILT_IN
from vltint.models.vltint import Sizes, VLTinT
from vltint.training.trainer import Trainer

DATA = DataPaths("benchmark", "videos")
PARTS: list[Part] = ["environment", "agents", "words", "detector_words"]
FEW_VIDEOS, MANY_VIDEOS, VALIDATION_VIDEOS = 40, 400, 2460


def measure_all(workload: Workload, threads: int) -> Iterator[tuple[str, dict[str, Any]]]:
    torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        videos = workload.videos[:MANY_VIDEOS]
        store_features(workload, videos)
        yield "loading", {"share_waiting": share_waiting(videos[:24]), **against_json(videos[0])}
        yield "growth_in_videos", {f"{n}": isolated(load_all, videos[:n]) for n in (FEW_VIDEOS, MANY_VIDEOS)}
        yield "growth_in_events", {f"{n}": isolated(one_long_video, workload, n, threads) for n in (3, 30)}
        yield "growth_in_batches", isolated(many_batches, workload, threads)
        yield "scoring", scoring(workload)
        yield "extraction", extraction(threads)


class _WideText(PixelsExtractors):
    """Random text vectors of CLIP's width, with scene words picked by similarity as in the paper study."""

    embeds_frames = True

    def embed_text(self, texts: Any) -> np.ndarray:
        return np.random.default_rng(0).standard_normal((len(texts), TEXT_WIDTH), np.float32) / TEXT_WIDTH**0.5


def store_features(workload: Workload, videos: list[Video]) -> None:
    random = np.random.default_rng(0)
    build_text(DATA, workload.videos, _WideText(ExtractorSettings()), [])
    for video in videos:
        example = workload.example(video, random)
        arrays = {name: getattr(example, name).astype(np.float16) for name in ("environment", "agents")}
        arrays["agent_counts"] = example.agent_counts
        arrays["words"] = random.standard_normal((SNIPPETS, TEXT_WIDTH)).astype(np.float16)
        write_features(feature_path(DATA.features, video.id), Features(video.duration or 1, arrays), Origin({}, "", ""))


def training_set(videos: list[Video]) -> TrainingSet:
    text = TextStore(DATA.text)
    return TrainingSet(
        VideoSet(videos, FeatureStore(DATA.features), ModelSettings(), text.lexicon),
        text,
        DATA.sentence_vectors,
        MAX_EVENTS,
    )


def share_waiting(videos: list[Video]) -> float:
    examples = training_set(videos)
    words = examples.text.vocabulary.output_size
    model = VLTinT(ModelSettings(), Sizes(FEATURE_WIDTH, FEATURE_WIDTH, TEXT_WIDTH, words, words))
    objective, settings = Objective(model, LossSettings(), TEXT_WIDTH), TrainingSettings(epochs=1)
    progress = Trainer(objective, settings, examples, validate=lambda _: 0).run()
    return progress.waiting_seconds / progress.training_seconds


def against_json(video: Video) -> dict[str, float]:
    """The authors keep float32 vectors, and 100 words a snippet, as three JSON files a video."""
    path = feature_path(DATA.features, video.id)
    counts, random = read_features(path)[0].arrays["agent_counts"], np.random.default_rng(0)
    files = [Path(f"{name}.json") for name in ("environment", "agents", "words")]
    for file, sizes in zip(files, (np.ones_like(counts), counts), strict=False):
        entries = [{"features": random.random((size, FEATURE_WIDTH), np.float32).tolist()} for size in sizes]
        file.write_text(json.dumps({"video_features": entries}))
    files[2].write_text(json.dumps([["kitchen"] * 100] * SNIPPETS))
    return {
        "ours_mb": path.stat().st_size / 1e6,
        "json_mb": sum(file.stat().st_size for file in files) / 1e6,
        "ours_ms": 1000 * seconds(lambda: read_features(path), 9),
        "json_ms": 1000 * seconds(lambda: [json.loads(file.read_bytes()) for file in files], 3),
    }


def load_all(videos: list[Video]) -> dict[str, float]:
    groups = [list(range(start, start + 4)) for start in range(0, len(videos) - 3, 4)]
    loaded = batches(training_set(videos), groups, torch.device("cpu"))
    return {"load_s": seconds(lambda: sum(1 for _ in loaded)), "peak_gb": peak_gb()}


def one_long_video(workload: Workload, count: int, threads: int) -> dict[str, float]:
    """Events of 20 snippets and 12 words, spread over the same 100 snippets."""
    torch.set_num_threads(threads)
    events = tuple(Event(start, start + 19, "word " * 12) for start in np.linspace(0, 80, count).round())
    example = workload.example(
        replace(workload.videos[0], duration=100, events=events), np.random.default_rng(0), count
    )
    runner = Ours("vltint", [example], workload.vocabulary_size)
    runner.train()
    figures = {"train_s": seconds(runner.train, 3), "peak_gb": peak_gb(), "decode_s": seconds(runner.decode, 5)}
    return figures | {"forward_gflop": runner.forward_gflop()}


def many_batches(workload: Workload, threads: int) -> dict[str, list[float]]:
    """The peak after each hundred of 500 one-video batches. A small model shows a leak that a large one would hide."""
    torch.set_num_threads(threads)
    random, peaks = np.random.default_rng(0), []
    first = [workload.example(workload.videos[0], random)]
    runner = Ours("vltint", first, workload.vocabulary_size, width=512, heads=8, feed_forward=512, layers=1)
    for video in workload.videos[:500]:
        runner.batch = collate([workload.example(video, random)])
        runner.train()
        peaks.append(peak_gb())
    return {"peak_gb": peaks[99::100]}


def scoring(workload: Workload) -> dict[str, float]:
    """Each run gives every video another video's sentences."""
    videos = workload.videos[:VALIDATION_VIDEOS]
    sentences = [[event.sentence for event in video.events] for video in videos]
    references = References({video.id: [" ".join(said)] for video, said in zip(videos, sentences, strict=True)})
    runs = [{video.id: sentences[index - shift] for index, video in enumerate(videos)} for shift in (1, 2, 3)]
    started: list[str] = []
    sys.addaudithook(lambda event, _: started.append(event) if event == "subprocess.Popen" else None)
    figures = {"validation_s": seconds(lambda: measure(Corpus.of(runs[0], references, "mart"), {"C": BUILT_IN["C"]}))}
    figures["processes_for_validation"] = len(started)
    waiting = iter(runs)
    figures["each_run_s"] = seconds(lambda: measure(Corpus.of(next(waiting), references, "mart"), BUILT_IN), len(runs))
    return figures | {"processes_for_3_runs": len(started)}


def write_video(path: Path, length: float, height: int, width: int) -> Path:
    """A drifting texture at 30 frames a second."""
    texture = (
        np.random.default_rng(0).integers(0, 256, (height // 8, width // 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "ultrafast"}, height=height, width=width)
        for index in range(int(30 * length)):
            pixels = np.ascontiguousarray(texture[:, index % width :][:, :width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    return path


def extraction(threads: int) -> dict[str, Any]:
    weights = isolated(write_random_weights, Path.cwd())
    # Five snippets of 1.2 s, as in a two-minute video cut into a hundred.
    figures = isolated(time_in_networks, write_video(Path("hd.mp4"), 6, 720, 1280), 5, weights, threads)
    for name, length in (("minute", 60), ("hour", 3600)):
        video = write_video(Path(f"{name}.mp4"), length, 144, 256)
        figures[f"{name}_peak_gb"] = isolated(time_in_networks, video, 1, weights, threads)["peak_gb"]
        figures[f"{name}_decoding_peak_gb"] = isolated(decoding_peak, video)
    return figures


def time_in_networks(video: Path, snippets: int, weights: Any, threads: int) -> dict[str, float]:
    torch.set_num_threads(threads)
    reuse_freed_memory()
    extractors, stamps = PretrainedExtractors(ExtractorSettings(snippets=snippets, weights=weights)), []

    def timed(forward: Any, pixels: torch.Tensor) -> Any:
        stamps.append(-time.perf_counter())
        seen = forward(pixels)
        stamps.append(time.perf_counter())
        return seen

    for network in map(extractors.network, extractors.roles_for(PARTS)):
        network.module.eval()  # loads it, off the clock
        network.forward = partial(timed, network.forward)  # type: ignore[method-assign]
    total = seconds(lambda: extractors.extract(video, PARTS))
    return {"snippet_s": total / snippets, "share_in_networks": sum(stamps) / total, "peak_gb": peak_gb()}


def decoding_peak(video: Path) -> float:
    for frames in VideoFile(video).snippets(SNIPPETS, 16):
        np.stack([picture(frame) for frame in frames])
    return peak_gb()
