"""Which pretrained network plays each role, and the presets of those settings."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator

from vltint._base.errors import suggest
from vltint.config.base import Settings

Role = Literal["backbone", "detector", "labeller", "words", "text"]
ROLES: tuple[Role, ...] = get_args(Role)
LIBRARIES = ("open_clip", "pytorchvideo", "timm", "torchvision", "transformers")
_Side = Annotated[int, Field(ge=32, le=8192)]


class NetworkSettings(Settings):
    short_form = "model"
    model: str  # library:name
    sides: tuple[_Side, _Side] | None = None  # a detector's short and long side at most, in place of its own

    @field_validator("model")
    @classmethod
    def _check_library(cls, model: str) -> str:
        library, _, name = (part.strip() for part in model.partition(":"))
        if not name:
            raise ValueError(f"write '{model}' as LIBRARY:NAME, where the library is one of {', '.join(LIBRARIES)}")
        if (library := library.lower().replace("-", "_")) not in LIBRARIES:
            raise ValueError(f"unknown library '{library}'. {suggest(library, LIBRARIES)}")
        return f"{library}:{name}"

    @property
    def library(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def folder(self) -> Path | None:
        """Where the model lies, if its name is a path."""
        return local_folder(self.name)


def local_folder(name: str) -> Path | None:
    path = Path(name).expanduser()
    return path if name.startswith(".") or path.is_absolute() or path.is_dir() else None


WHISPER = NetworkSettings(model="transformers:openai/whisper-base")
_CLIP = NetworkSettings(model="open_clip:ViT-B-16-quickgelu/openai")
_SIGLIP = NetworkSettings(model="transformers:google/siglip-base-patch16-224")
_RESNET = NetworkSettings(model="timm:timm/resnet18.a1_in1k")
# Its own 800 pixels cost ten times as much.
_DETR = NetworkSettings(model="transformers:facebook/detr-resnet-50", sides=(256, 456))

# The commits of the default models on the Hugging Face hub, by OWNER/NAME.
REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": "9cda5c165b28c68a52e9bb542d2b89f0f6963709",
    "microsoft/xclip-base-patch32": "a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vit_base_patch16_clip_224.openai": "977e3dd0ec55ab8da155f2fbeb6b5f54948b6e3d",
}

# Stored features name their preset and not its networks, so a released preset never changes.
PRESETS: dict[str, dict[Role, NetworkSettings]] = {
    "paper": {
        "backbone": NetworkSettings(model="torchvision:r3d_18/KINETICS400_V1"),
        "detector": NetworkSettings(model="torchvision:fasterrcnn_resnet50_fpn/COCO_V1"),
        "labeller": NetworkSettings(model="torchvision:maskrcnn_resnet50_fpn/COCO_V1"),
        "words": _CLIP,
        "text": _CLIP,
    },
    "clip": {
        "backbone": NetworkSettings(model="transformers:microsoft/xclip-base-patch32"),
        "detector": _DETR,
        "labeller": _DETR,
        "words": _CLIP,
        "text": _CLIP,
    },
    "siglip": {"backbone": _SIGLIP, "detector": _DETR, "labeller": _DETR, "words": _SIGLIP, "text": _SIGLIP},
    "light": {
        "backbone": _RESNET,
        "detector": _DETR,
        "labeller": _DETR,
        "words": _RESNET,
        "text": NetworkSettings(model="transformers:sentence-transformers/all-MiniLM-L6-v2"),
    },
}
