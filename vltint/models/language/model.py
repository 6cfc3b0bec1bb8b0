"""A pretrained language model, encoder-decoder or causal, that writes a paragraph an event at a time."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vltint._base.errors import InputError
from vltint.config.decoding import DecodingSettings
from vltint.config.language import LanguageOptions
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings
from vltint.data.batch import Batch
from vltint.models.base import CaptionModel, Sizes
from vltint.models.language.network import Pretrained
from vltint.models.language.prompts import Prompts
from vltint.models.streams import module_name

_IGNORED, _TOKENS_PER_WORD = -100, 2


class PretrainedLM(CaptionModel):
    """Each snippet's vectors become one token, which stands before the event's prompt."""

    decodes = ("beam", "length_penalty", "cpu_bf16", "temperature", "top_k", "top_p")
    _sentences_at_once = 128

    def __init__(self, settings: ModelSettings, sizes: Sizes, saved: Path | None = None) -> None:
        super().__init__(settings, sizes)
        self.options = LanguageOptions(**settings.options)
        self._pretrained = pretrained = Pretrained(self.options, saved)
        self.network, self.tokenizer = pretrained.network, pretrained.tokenizer
        self._is_causal = not self.network.config.is_encoder_decoder
        self._prompts = Prompts(self.tokenizer, self.options.tokens, self._is_causal)
        table = self.network.get_input_embeddings().weight
        self.project = nn.ModuleDict(
            {
                module_name(name): nn.Sequential(nn.LayerNorm(width), nn.Linear(width, table.shape[1]))
                for name, width in sizes.widths.items()
            }
        )
        self.register_buffer("token_scale", table.detach().std())  # T5's is a hundred times GPT-2's
        self._require_room()
        self._saves_itself = () if self.options.lora else ("network.",)
        # They are most of a model with LoRA, and would stand in every checkpoint three times.
        self._frozen = {name for name, each in self.named_parameters(remove_duplicate=False) if not each.requires_grad}
        self.register_state_dict_post_hook(_leave_out_frozen)
        self.register_load_state_dict_post_hook(_miss_no_frozen)

    def _require_room(self) -> None:
        most = getattr(self.network.config, "max_position_embeddings", None)
        needed = self.options.tokens + self.settings.max_snippets * bool(self.project) + self._longest * self._is_causal
        if most and needed > most and not hasattr(self.network.config, "relative_attention_num_buckets"):
            raise InputError(
                f"{self.options.name} reads {most} tokens at most, and an event may take {needed}. "
                "Lower model.options.tokens or model.video_slots."
            )

    @classmethod
    def build(cls, settings: ModelSettings, sizes: Sizes, sentences: Sequence[str]) -> Self:
        return cls(settings, sizes)

    @classmethod
    def load(cls, settings: ModelSettings, sizes: Sizes, folder: Path) -> Self:
        return cls(settings, sizes, folder)

    def save(self, folder: Path) -> None:
        self._pretrained.save(folder)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.network.train(mode and self.options.dropout)
        return self

    @property
    def _longest(self) -> int:
        return _TOKENS_PER_WORD * self.settings.max_words

    def loss(self, batch: Batch, settings: LossSettings) -> Tensor:
        losses, real = self._token_losses(batch, settings.label_smoothing)
        return losses[real]

    def _sentence_losses(self, batch: Batch) -> Tensor:
        return self._token_losses(batch, 0)[0].sum(1)

    def _token_losses(self, batch: Batch, smoothing: float) -> tuple[Tensor, Tensor]:
        """(N, L), and which are real."""
        assert batch.sentences is not None
        rows, mask = self._inputs(batch, range(len(batch.sentences)), batch.sentences)
        labels = pad_sequence(list(map(self._labels, batch.sentences)), True, _IGNORED).to(rows.device)
        real, special = labels != _IGNORED, self.network.generation_config
        shown = labels.masked_fill(~real, special.pad_token_id)[:, :-1]
        if self._is_causal:
            mask = torch.cat([mask, real[:, :-1]], dim=1)
            inputs = {
                "inputs_embeds": torch.cat([rows, self.network.get_input_embeddings()(shown)], dim=1),
                "position_ids": (mask.cumsum(1) - 1).clamp(min=0),
                "logits_to_keep": labels.shape[1],
            }
        else:
            inputs = {
                "inputs_embeds": rows,
                "decoder_input_ids": F.pad(shown, (1, 0), value=special.decoder_start_token_id),
            }
        logits = self.network(**inputs, attention_mask=mask, use_cache=False).logits[:, -labels.shape[1] :]
        losses = F.cross_entropy(logits[real].float(), labels[real], reduction="none", label_smoothing=smoothing)
        return losses.new_zeros(real.shape).masked_scatter(real, losses), real

    def _labels(self, sentence: str) -> Tensor:
        ids = self.tokenizer(f" {sentence}" if self._is_causal else sentence, add_special_tokens=False)["input_ids"]
        return torch.tensor([*ids[: self._longest], self.tokenizer.eos_token_id])

    def _inputs(self, batch: Batch, events: range, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
        """These events' rows (N, L, D), and which are real. `sentences` has at least those of the turns before them."""
        places, embed = batch._places, self.network.get_input_embeddings()
        steps, vectors, rows = Counter(places), self._vectors(batch, events), []
        for event in events:
            earlier = [sentences[other] for other in range(event) if places[other] == places[event]]
            ids = self._prompts.of(batch, event, steps[places[event]], earlier)
            rows.append(torch.tensor(ids, device=embed.weight.device))
        # One look-up for all, since each has a gradient as large as the table.
        rows = list(embed(torch.cat(rows)).split(list(map(len, rows))))
        if vectors:
            rows = [torch.cat([seen.to(text.dtype), text]) for seen, text in zip(vectors, rows, strict=True)]
        side = "left" if self._is_causal else "right"
        masks = [each.new_ones(len(each), dtype=torch.long) for each in rows]
        return pad_sequence(rows, True, padding_side=side), pad_sequence(masks, True, padding_side=side)

    def _vectors(self, batch: Batch, events: range) -> list[Tensor]:
        """Each event's snippets (L, D), if it reads any vectors."""
        streams = [batch.vectors(name) for name in self.sizes.widths]
        if not streams:
            return []
        chosen = slice(events.start, events.stop)
        projected = [project(rows[chosen]) for project, (rows, _) in zip(self.project.values(), streams, strict=True)]
        tokens = torch.stack(projected).mean(0) * self.get_buffer("token_scale")
        return [each[real] for each, real in zip(tokens, streams[0][1][chosen], strict=True)]

    def generate(self, batch: Batch, decoding: DecodingSettings) -> list[str]:
        search: dict[str, Any] = {"num_beams": decoding.beam, "min_new_tokens": 1, "max_new_tokens": self._longest}
        if decoding.beam > 1:
            search["length_penalty"] = decoding.length_penalty
        if decoding.samples:
            search |= {"do_sample": True, "temperature": decoding.temperature or 1.0}
            search |= {"top_k": decoding.top_k or 0, "top_p": decoding.top_p or 1.0}
        sentences: list[str] = []
        for count in batch.turns:
            rows, mask = self._inputs(batch, range(len(sentences), len(sentences) + count), sentences)
            cache = None if self._is_causal else _SharedInput(transformers.DynamicCache(), transformers.DynamicCache())
            ids = self.network.generate(inputs_embeds=rows, attention_mask=mask, cache=cache, **search)
            sentences += [" ".join(text.split()) for text in self.tokenizer.batch_decode(ids, skip_special_tokens=True)]
        return sentences


class _SharedInput(transformers.EncoderDecoderCache):
    """An event's beams have one input, so its keys and values need not follow them. Copying those is slow."""

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self.self_attention_cache.reorder_cache(beam_idx)


def _leave_out_frozen(model: PretrainedLM, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in model._frozen:
        state.pop(prefix + name, None)


def _miss_no_frozen(model: PretrainedLM, report: Any) -> None:
    frozen = tuple(model._frozen)  # the report's names have the prefix of any module round the model
    report.missing_keys[:] = [name for name in report.missing_keys if not name.endswith(frozen)]
