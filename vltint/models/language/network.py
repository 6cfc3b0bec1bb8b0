"""The pretrained network and its tokenizer, as they are loaded and saved."""

import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint.config.language import HubModel, LanguageOptions
from vltint.features.networks.hub_models import HubSource

_SETTING, _ORIGIN = "model.options.name", "origin.json"


class Pretrained:
    """From the model that `options` names, or from a `saved` folder.

    With LoRA, the folder lacks the frozen weights, which come from the commit that it was trained on.
    """

    def __init__(self, options: LanguageOptions, saved: Path | None) -> None:
        self._origin = options.model_dump(include={"name", "lora"})
        if saved is None:
            text = weights = HubSource(options, _SETTING)
            self._origin["commit"] = weights.commit
        else:
            origin = read_record(saved / _ORIGIN, "model")
            for key in (key for key, value in self._origin.items() if origin[key] != value):
                raise InputError(f"{saved.parent} has model.options.{key}: {origin[key]}, which cannot change.")
            self._origin["commit"] = origin["commit"]
            text = HubSource(HubModel(name=str(saved.absolute())), "The saved model")
            base = HubModel(name=options.name, revision=origin["commit"])
            weights = HubSource(base, _SETTING) if options.lora else text
        self.tokenizer, self.network = text.read("AutoTokenizer"), _network(weights)
        if self.tokenizer.eos_token_id is None:
            raise InputError(f"{_SETTING}: {options.name} has no token that ends a text, so it cannot write one.")
        self.network.generation_config = _plain_search(self.network.config, self.tokenizer)
        if options.lora:
            import peft  # slow to import

            is_transposed = any(isinstance(each, transformers.Conv1D) for each in self.network.modules())  # GPT-2's
            config = peft.LoraConfig(
                r=options.lora, lora_alpha=2 * options.lora, target_modules="all-linear", fan_in_fan_out=is_transposed
            )
            peft.inject_adapter_in_model(config, self.network)

    def save(self, folder: Path) -> None:
        write_record(folder / _ORIGIN, "model", self._origin)
        self.tokenizer.save_pretrained(folder)
        (self.network.config if self._origin["lora"] else self.network).save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # which are written for their owner alone
            shutil.copymode(folder / _ORIGIN, weights)


def _network(source: HubSource) -> Any:
    config = source.read("AutoConfig")
    # Torch's fused attention has no gradient for T5's position bias, and its stand-in computes in float32.
    options = {"attn_implementation": "eager"} if hasattr(config, "relative_attention_num_buckets") else {}
    auto_class = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    if not config.is_encoder_decoder and type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise InputError(f"{_SETTING}: {source.name} only encodes text. Name an encoder-decoder or a causal model.")
    network = source.network(auto_class, dtype=torch.float32, **options)
    for module in list(network.modules()):
        if isinstance(getattr(module, "act", None), transformers.activations.NewGELUActivation):
            module.act = nn.GELU("tanh")  # the same function, in one pass over memory and not eight
    return network


def _plain_search(config: Any, tokenizer: Any) -> Any:
    """A network's own settings, such as a least length, would decode in ways that no table states."""
    end = tokenizer.eos_token_id
    return transformers.GenerationConfig(
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=end,
        pad_token_id=end if tokenizer.pad_token_id is None else tokenizer.pad_token_id,
        decoder_start_token_id=getattr(config, "decoder_start_token_id", None),
    )
