"""Drives the authors' model, imported from a checkout that the user supplies, on the same videos."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from workload import FEATURE_WIDTH, MAX_WORDS, SCENE_WORDS, TEXT_WIDTH, TRAINING_STEPS

from vltint.data.batch import Example
from vltint.data.vocabulary import BOS, CLS, EOS, SEP, VID

VIDEO_SLOTS, TEXT_SLOTS, AGENT_SLOTS, NO_LABEL = 100, MAX_WORDS + 2, 35, -1


class Peer:
    def __init__(self, checkout: Path, examples: Sequence[Example], vocabulary_size: int) -> None:
        sys.path.insert(0, str(checkout))
        config = SimpleNamespace(
            hidden_size=768, intermediate_size=768, num_hidden_layers=3, num_attention_heads=12,
            vocab_size=vocabulary_size, word_vec_size=TEXT_WIDTH, video_feature_size=FEATURE_WIDTH,
            max_v_len=VIDEO_SLOTS, max_t_len=TEXT_SLOTS, max_position_embeddings=VIDEO_SLOTS + TEXT_SLOTS,
            type_vocab_size=2, layer_norm_eps=1e-12, initializer_range=0.02, label_smoothing=0.1,
            hidden_dropout_prob=0.1, attention_probs_dropout_prob=0.1, memory_dropout_prob=0.1, n_memory_cells=1,
            share_wd_cls_weight=False, use_env=True, use_agent=True, use_lang=True, use_tint=True,
        )  # fmt: skip
        self.model = importlib.import_module("src.rtransformer.model").RecursiveTransformer(config)
        self.translator = importlib.import_module("src.translator").Translator(
            SimpleNamespace(cuda=False), {"model_cfg": config}, self.model
        )
        optimization = importlib.import_module("src.rtransformer.optimization")
        self.adam = optimization.BertAdam(list(self.model.parameters()), lr=1e-4, warmup=0.1, t_total=TRAINING_STEPS)
        self.average, self.steps = optimization.EMA(0.9999), 0
        for name, parameter in self.model.named_parameters():
            self.average.register(name, parameter.data)
        turns = [
            [_padded_event(example, turn) if turn < len(example.spans) else _filler(examples) for example in examples]
            for turn in range(max(len(example.spans) for example in examples))
        ]
        # Their arguments are lists over turns of tensors over videos.
        self.inputs = {
            name: [torch.from_numpy(np.stack([event[name] for event in turn])) for turn in turns]
            for name in turns[0][0]
        }

    def forward(self) -> Tensor:
        return self.model.train()(*self.inputs.values())[0]

    def train(self) -> None:
        """Their whole step, without the anomaly detection that their loop turns on, which would slow it."""
        self.model.zero_grad()
        self.forward().backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        self.adam.step()
        self.average(self.model, self.steps)
        self.steps += 1

    def warm_up_decoding(self) -> None:
        with torch.no_grad():
            self.model.eval()(*(turns[:1] for turns in self.inputs.values()))

    def decode(self) -> None:
        """Their own greedy loop, with [EOS] forced at each reference's length. It runs every slot regardless."""
        labels = iter([turn for turn in self.inputs["labels"] for _ in range(TEXT_SLOTS + 1)])

        def force_length(module: Any, inputs: Any, logits: Tensor) -> None:
            logits[..., EOS] = torch.where(next(labels) == EOS, 1e4, -1e4)

        self.model.eval()
        arguments = [[tensor.clone() for tensor in turns] for turns in list(self.inputs.values())[:-1]]
        with self.model.decoder.register_forward_hook(force_length):
            self.translator.translate_batch(arguments)


def _padded_event(example: Example, turn: int) -> dict[str, np.ndarray]:
    """One event at full size, in the order of their forward's arguments."""
    assert example.words is not None and example.sentence_vectors is not None and example.agents is not None
    assert example.environment is not None and example.scene_words is not None and example.agent_counts is not None
    span, text = example.spans[turn], [BOS, *example.words[turn], EOS]
    slots, filled = np.arange(VIDEO_SLOTS + TEXT_SLOTS), slice(1, len(span) + 1)
    tokens, labels = np.zeros_like(slots), np.full_like(slots, NO_LABEL)
    tokens[: len(span) + 2] = [CLS, *[VID] * len(span), SEP]
    tokens[VIDEO_SLOTS : VIDEO_SLOTS + len(text)] = text
    labels[VIDEO_SLOTS : VIDEO_SLOTS + len(text) - 1] = text[1:]
    environment = np.zeros((VIDEO_SLOTS, FEATURE_WIDTH), np.float32)
    environment[filled] = example.environment[span]
    scene_words = np.zeros((VIDEO_SLOTS, SCENE_WORDS), np.int64)
    scene_words[filled] = example.scene_words[span]
    agents = np.zeros((VIDEO_SLOTS, AGENT_SLOTS, FEATURE_WIDTH), np.float32)
    by_snippet = np.split(example.agents, example.agent_counts.cumsum())
    for slot, snippet in enumerate(span, start=1):
        agents[slot, : len(by_snippet[snippet])] = by_snippet[snippet]
    return {
        "tokens": tokens,
        "environment": environment,
        "real": (tokens > 0).astype(np.float32),
        "types": (slots >= VIDEO_SLOTS).astype(np.int64),
        "agents": agents,
        "real_agents": agents.any(-1).astype(np.float32),
        "scene_words": scene_words,
        "real_scene_words": (scene_words > 0).astype(np.float32),
        "labels": labels,
        "sentence_vector": example.sentence_vectors[turn],
    }


def _filler(examples: Sequence[Example]) -> dict[str, np.ndarray]:
    """They pad a short video with the batch's first event, unlabelled."""
    event = _padded_event(examples[0], 0)
    return {**event, "labels": np.full_like(event["labels"], NO_LABEL)}
