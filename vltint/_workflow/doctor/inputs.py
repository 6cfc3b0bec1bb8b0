"""Checks of the machine's GPU, and of the ways in which data comes in."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urldefrag

import av
import numpy as np
import requests
import torch

from vltint._base.cuda import gpu_fault
from vltint._base.errors import listed
from vltint._base.gpus import visible_gpus
from vltint._base.secrets import without_secrets
from vltint._workflow import locations
from vltint._workflow.doctor.trial import Fault, Trial, Untried, random_videos
from vltint.config.data import Download
from vltint.data.batch import collate
from vltint.data.download import cause_of
from vltint.data.transfer import Refused, first_bytes
from vltint.features.loading import batches
from vltint.features.presets import build_extractors
from vltint.features.pretrained import PretrainedExtractors
from vltint.features.store import Features

_LEAST_COSINE = 0.99


def gpu(trial: Trial) -> str:
    if not (visible_gpus() or torch.cuda.is_available()):
        raise Untried("No GPU is visible, so every check runs on the CPU, and says nothing of CUDA.")
    if fault := gpu_fault():
        raise Fault(f"{fault}.")
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    return listed(f"{card.name} ({card.total_memory / 1e9:.0f} GB)" for card in cards) + "."


def extraction(trial: Trial) -> str:
    """On a GPU, the networks must give what they give on the CPU."""
    study, said = trial.study, []
    settings = study.extractors.model_copy(update={"snippets": 2})
    extractors = build_extractors(settings)
    if any(study.extracts(name) and not dataset.is_imported for name, dataset in study.datasets.items()):
        _write_video(video := trial.scratch / "made.mp4")
        features = extractors.extract(video, study.parts)
        said.append(f"a made video gave {listed(study.parts)}")
        if trial.device.type == "cuda" and isinstance(extractors, PretrainedExtractors):
            on_cpu = PretrainedExtractors(settings)
            on_cpu.device = torch.device("cpu")
            _require_alike(features, on_cpu.extract(video, study.parts))
            said.append("the CPU gave the same")
    if study.variants:
        vectors = extractors.embed_text(["a man runs", "the soup boils"])
        if not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01) or np.array_equal(*vectors):
            raise Fault("Two sentences did not get two different unit vectors.")
        said.append("text was embedded")
    if any(map(study.transcribes, study.datasets)):
        from vltint.features.speech import Transcriber  # slow to import

        Transcriber(study.extractors).require_network()
        said.append("the speech network loads")
    if not said:
        raise Untried("The study extracts nothing.")
    return f"With {settings.name}, {listed(said)}."


def _write_video(path: Path) -> None:
    texture = np.random.default_rng(0).integers(0, 256, (15, 25, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 20, height=240, width=320)
        for shift in range(40):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(texture[:, shift : shift + 320].copy())))
        container.mux(stream.encode())


def _require_alike(found: Features, expected: Features) -> None:
    for part in found.arrays.keys() & {"environment", "words"}:
        vectors = (torch.from_numpy(each.arrays[part]).float() for each in (found, expected))
        if not (cosine := float(torch.cosine_similarity(next(vectors), next(vectors)).min())) >= _LEAST_COSINE:
            raise Fault(f"The GPU's {part} vectors have a cosine of {cosine:.3f} with the CPU's.")


def loader(trial: Trial) -> str:
    """With batches as large as the paper's validation has, which is more than a container's shared memory."""
    videos, groups = random_videos(48, snippets=100, width=2048), [list(range(48)), list(range(0, 48, 2))]
    for group, batch in zip(groups, batches(videos, groups, trial.device, workers=2), strict=True):
        expected = collate([videos[index] for index in group])
        if not all(
            torch.equal(batch.streams[name].values.cpu(), each.values) for name, each in expected.streams.items()
        ):
            raise Fault("A batch came from its worker changed.")
    size = sum(stream.values.nbytes for stream in collate(videos).streams.values())
    return f"Two workers brought batches of up to {size / 1e6:.0f} MB to the device."


def downloads(trial: Trial) -> str:
    """A file can be had if one of its addresses answers."""
    study, files = trial.study, dict[str, Download]()
    for name, dataset in study.datasets.items():
        files |= {f"{name}/{file}": each for file, each in locations.annotation_downloads(dataset).items()}
        if (
            study.lists_videos(name)
            and locations.fetches_videos(dataset)
            and dataset.video_download
            and not dataset.videos
        ):
            files |= {f"{name}/{file}": each for file, each in dataset.video_download.parts.items()}
    if not files:
        raise Untried("The study downloads no data.")
    addresses = list(dict.fromkeys(urldefrag(url).url for each in files.values() for url in each.urls))
    with ThreadPoolExecutor(8) as threads:
        faults = {url: fault for url, fault in zip(addresses, threads.map(_fault_of, addresses), strict=True) if fault}
    lines = "".join(f"\n{without_secrets(f'{url}: {fault}', url)}" for url, fault in faults.items())
    if lost := [name for name, each in files.items() if all(urldefrag(url).url in faults for url in each.urls)]:
        raise Fault(f"No address serves {listed(lost)}.{lines}")
    return f"{len(addresses) - len(faults)} of {len(addresses)} addresses answer, and serve every file.{lines}"


def _fault_of(url: str) -> str | None:
    try:
        first_bytes(url)
    except (Refused, requests.RequestException) as error:
        return cause_of(error)
    return None
