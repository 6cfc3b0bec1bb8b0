"""A video language model that captions each event from its frames, with no training."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from PIL import Image

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint._base.layout import STATE, home
from vltint._version import VERSION
from vltint.config.base import validated
from vltint.config.language import ZeroShotOptions
from vltint.data.sentences import split_sentences
from vltint.features.identity import folder_hash
from vltint.systems.base import System
from vltint.systems.clip import Clip


class ZeroShot(System):
    needs_frames = True

    def __init__(self, **options: Any) -> None:
        self.options = validated(ZeroShotOptions, options, "options")

    @classmethod
    def _completed(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        chosen = validated(ZeroShotOptions, dict(options), "options")
        frames = f"{chosen.frames} frame{'s' * (chosen.frames > 1)} of each event"
        return {
            "options": chosen.model_dump(exclude_none=True),
            "description": f"is {chosen.title}, not trained here, given the prompt “{chosen.prompt}” and {frames}",
        }

    def caption(self, clip: Clip) -> list[str]:
        answers = map(self._remembered, clip.frames(self.options.frames, self.options.longest_side))
        # The limit on tokens would cut a later sentence short.
        return [next(iter(split_sentences([self._words_of(answer, clip)])), "") for answer in answers]

    def _remembered(self, frames: Sequence[np.ndarray]) -> str:
        """By the frames themselves, so that a corrected event or an added video asks for nothing else again."""
        pictures = [[frame.shape, fingerprints.of_bytes(frame.tobytes())] for frame in frames]
        path = home() / STATE / "answers" / f"{fingerprints.of_value([self._asked, pictures])}.json"
        if not path.exists():
            write_record(path, "results", {"answer": self._answer(frames)})
        return read_record(path, "results")["answer"]

    @cached_property
    def _asked(self) -> list[Any]:
        """All that decides an answer, besides the frames."""
        weights = folder_hash(folder, "options.name") if (folder := self.options.folder) else self._source.commit
        return [self.options.model_dump(), weights, str(self._precision), VERSION, version("transformers")]

    @cached_property
    def _source(self) -> Any:
        from vltint.features.networks.hub_models import HubSource  # planning imports this file, and must not load torch

        return HubSource(self.options, "options.name")

    @cached_property
    def _precision(self) -> Any:
        import torch

        from vltint._base.cuda import default_device, has_bf16

        device = default_device()
        is_wanted = device.type == "cuda" or self.options.cpu_bf16
        return device, torch.bfloat16 if is_wanted and has_bf16(device) else torch.float32

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        device, dtype = self._precision
        processor = self._source.read("AutoProcessor")
        if not getattr(processor, "chat_template", None) or not hasattr(processor, "image_processor"):
            raise InputError(f"options.name: {self.options.name} is no model that chats about pictures.")
        if hasattr(processor.image_processor, "do_image_splitting"):  # into up to 17 tiles a frame
            processor.image_processor.do_image_splitting = False
        return processor, self._source.network("AutoModelForImageTextToText", dtype=dtype).to(device)

    def _answer(self, frames: Sequence[np.ndarray]) -> str:
        processor, network = self._loaded
        pictures = [{"type": "image", "image": Image.fromarray(frame)} for frame in frames]
        chat = [{"role": "user", "content": [*pictures, {"type": "text", "text": self.options.prompt}]}]
        inputs = processor.apply_chat_template(
            chat, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        ).to(network.device, network.dtype)
        ids = network.generate(**inputs, do_sample=False, num_beams=1, max_new_tokens=self.options.max_tokens)[0]
        new = ids if network.config.is_encoder_decoder else ids[inputs["input_ids"].shape[1] :]
        return processor.decode(new, skip_special_tokens=True)
