"""Our model against stored outputs of the authors' model, given their weights."""

import json
import re

import pytest
import torch
from safetensors.numpy import load_file as load_arrays
from safetensors.torch import load_file

from vltint.config.model import ModelSettings
from vltint.data.batch import Example, collate
from vltint.data.events import Event, snippets_of
from vltint.models.vltint import Sizes, VLTinT
from vltint.search import generate

RENAMES = [
    (r"fuser\.attention\.in_proj_", "F.block.attention.qkv."),
    (r"fuser\.attention\.out_proj", "F.mix"),
    (r"fuser\.self_output", "F.block.attention.output"),
    (r"fuser\.intermediate\.dense", "F.block.feed_forward.expand"),
    (r"fuser\.output", "F.block.feed_forward.output"),
    (r"^decoder\.transform\.dense", "head.0"),
    (r"^decoder\.transform\.LayerNorm", "head.2"),
    (r"^decoder\.(decoder\.)?", "head.3."),
    (r"^encoder\.layer", "decoder.layers"),
    (r"^embeddings\.LayerNorm", "input.0"),
    (r"^embeddings\.word_embeddings", "word_table"),
    (r"^embeddings\.word_fc", "word_project"),
    (r"^embeddings\.token_type_embeddings", "types"),
    (r"^embeddings\.video_embeddings", "encoder.environment"),
    (r"^embeddings\.agent_embeddings", "encoder.agents"),
    (r"^embeddings\.ham_agent\.F", "encoder.attention.agents.fuse"),
    (r"^embeddings\.ham_lang\.F", "encoder.attention.words.fuse"),
    (r"^embeddings\.m2rf\.F", "encoder.m2rf"),
]
LAYER_RENAMES = {
    "tint": [
        (r"(\d)\.attention\.", r"\1.inner.attention."),
        (r"hidden_intermediate\.dense", "inner.feed_forward.expand"),
        (r"(\d)\.output", r"\1.inner.feed_forward.output"),
        (r"memory\.F", "recall.fuse"),
        (r"memory_fuser\.F", "fuse"),
        (r"memory_output", "output"),
    ],
    "mart": [
        (r"hidden_intermediate\.dense", "expand"),
        (r"memory_augmented_attention", "read"),
        (r"memory_initilizer\.init_memory_bias", "start_shift"),
        (r"memory_initilizer\.init_memory_fc", "start"),
        (r"memory_projection", "project"),
        (r"memory_updater\.memory_update_attention", "summarise"),
        (r"memory_updater\.sc\.bias", "candidate.bias"),
        (r"memory_updater\.sz\.bias", "gate.bias"),
    ],
}
# Maps that they keep apart and we store as one: our name, their names, and the axis that joins them.
JOINS = [
    ("qkv.{}", ["self.query.{}", "self.key.{}", "self.value.{}"], 0),
    ("key_value.{}", ["key.{}", "value.{}"], 0),
    ("candidate.{}", ["memory_updater.mc.{}", "memory_updater.sc.{}"], 1),
    ("gate.{}", ["memory_updater.mz.{}", "memory_updater.sz.{}"], 1),
]
CASES = ["tint.hybrid", "tint.soft", "tint.hard", "mart.hybrid"]


def our_weights(theirs, name):
    weights = {}
    for key, value in theirs.items():
        for pattern, replacement in [
            *RENAMES,
            *LAYER_RENAMES[name],
            ("dense", "linear"),
            ("LayerNorm", "norm"),
        ]:
            key = re.sub(pattern, replacement, key)
        weights[key] = value.flatten() if key.endswith("start_shift") else value
    for joined, parts, axis in JOINS:
        for kind in ("weight", "bias"):
            suffix = parts[0].format(kind)
            for prefix in [key.removesuffix(suffix) for key in weights if key.endswith("." + suffix)]:
                pieces = [weights.pop(prefix + part.format(kind)) for part in parts]
                weights[prefix + joined.format(kind)] = torch.cat(pieces, axis)
    return weights


@pytest.fixture(params=CASES)
def case(request, shared):
    name, mode = request.param.split(".")
    decoder = {"tint": "tint", "mart": "rnn"}[name]
    settings = ModelSettings(width=32, heads=4, layers=2, feed_forward=32, attention=mode, decoder=decoder)
    model = VLTinT(settings, Sizes(24, 24, 16, 60, 60)).eval()
    weights = our_weights(load_file(shared / f"parity/{name}.weights.safetensors"), name)
    if mode == "hard":  # has no use for the fusers of HAM, so does not build them
        weights = {k: v for k, v in weights.items() if not re.search(r"(agents|words|recall)\.fuse", k)}
    model.load_state_dict(weights)

    cases = json.loads((shared / "parity/cases.json").read_text())
    inputs = load_arrays(shared / "parity/inputs.safetensors")
    examples = [
        Example(
            spans=[snippets_of(Event(*span), video["duration"], 100, 98) for span in video["timestamps"]],
            words=[words[:20] for words in video["word_ids"]],
            **{part: inputs[f"{key}.{part}"] for part in ("environment", "agents", "agent_counts", "scene_words")},
        )
        for key, video in cases["videos"].items()
    ]
    return request.param, model, collate(examples), cases


def test_logits_match(case, shared):
    label, model, batch, cases = case
    stored = load_file(shared / "parity/logits.safetensors")
    videos = [list(cases["videos"])[index] for index in batch.order]
    keys = [f"{label}.{video}.{turn}" for turn, count in enumerate(batch.turns) for video in videos[:count]]
    torch.testing.assert_close(model(batch).logits, torch.cat([stored[key] for key in keys]), atol=1e-4, rtol=0)


def test_greedy_words_match(case):
    label, model, batch, cases = case
    assert generate(model, batch) == list(cases["greedy"][label].values())
