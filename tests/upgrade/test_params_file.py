"""A params.yaml of format 1 keeps its meaning and its comments."""

import json

import numpy as np
import pytest
from studies import load_study

from vltint.features import Features
from vltint.features.identity import identity
from vltint.features.store import Origin, write_features

EARLIER = {"epochs": 22, "patience": 22, "batch_size": 8, "learning_rate": 0.003, "clip_norm": 1.0}
RECORD = "results/sample/models/sample/vltint/seed0/run.json"


@pytest.fixture
def upgraded(tmp_path, write, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def upgrade(text):
        params = write("params.yaml", text)
        status, _, error = cli("upgrade")
        assert status == 0, error
        return load_study(params)

    return upgrade


def training(study):
    return study.variants["vltint"].training.model_dump(include=set(EARLIER))


def test_yaml_1_1s_spellings_are_rewritten_in_place(upgraded, tmp_path):
    text = (
        "format: 1 # ours\nstudy: paper\n# No cooking.\ndatasets: {youcook2: off}\n"
        "model:\n    decoder_options: {a: no, b: Yes, c: n, d: 'no'}  # on purpose\n"
        "resources: {train: {runtime: 1:30}}\n"
    )
    study = upgraded(text)
    assert study.variants["vltint"].model.decoder_options == {"a": False, "b": True, "c": "n", "d": "no"}
    assert (list(study.datasets), study.resources.train.runtime) == (["activitynet"], 90)
    for old, new in {"t: 1": "t: 2", "off": "false", "a: no": "a: false", "Yes": "true", "1:30": "90"}.items():
        text = text.replace(old, new)
    assert (tmp_path / "params.yaml").read_text() == text


def test_a_new_file_without_a_format_is_left_alone(upgraded, tmp_path):
    upgraded("study:   sample\n")
    assert (tmp_path / "params.yaml").read_text() == "study:   sample\n"


@pytest.mark.parametrize("own", [{}, {"epochs": 3}, {"patience": 2, "clip_norm": 5}])
def test_the_samples_earlier_training_is_written_out(own, upgraded, write, tmp_path):
    write(RECORD, {"format": 1, "settings": {"training": EARLIER | own}})
    text = f"study: sample  # the drawings\ntraining: {json.dumps(own) if own else ''}\n# The end.\n"
    assert training(upgraded(text)) == EARLIER | own
    assert all(comment in (tmp_path / "params.yaml").read_text() for comment in ("# the drawings", "# The end."))


def test_settings_that_were_tried_and_taken_out_bring_no_earlier_ones(upgraded, write):
    today = training(load_study(write("params.yaml", "study: sample")))
    write(RECORD, {"format": 1, "settings": {"training": today | {"patience": 10, "clip_norm": 1.0}}})
    assert training(load_study(write("params.yaml", "study: sample"))) == today == training(upgraded("study: sample"))


@pytest.mark.parametrize("copy", [".vltint/sample/settings/a.json", ".snakemake/vltint/settings.a.json"])
def test_a_first_training_that_was_cut_off_keeps_its_settings(copy, upgraded, write):
    write(copy, {"name": "sample", "variants": {"vltint": {"training": EARLIER}}})
    write("data/sample/sample/ids.json", {"format": 1})
    write(".vltint/sample/unfinished/train/sample/vltint/0/key.pt", "")
    assert training(upgraded("study: sample")) == EARLIER


@pytest.mark.parametrize(("own", "agents"), [("", 35), ("extractors: {agent_order: largest}", 5)])
def test_a_paper_workspace_keeps_the_agents_that_it_holds(own, agents, upgraded, tmp_path):
    released = {"name": "paper", "snippets": 100, "person_score": 0.5, "max_agents": 35, "weights": {}}
    features = Features(1, {"environment": np.ones((1, 1), np.float16)})
    write_features(tmp_path / "data/paper/youcook2/features/a.safetensors", features, Origin(released, "", ""))
    extractors = upgraded(f"study: paper\n{own}").extractors
    assert extractors.max_agents == agents and (identity(extractors) == released) == (not own)


@pytest.mark.parametrize(
    ("model", "streams", "weight"),
    [("{layers: 1}", 0, 0), ("{streams: [words]}", 1, 1), ("{decoder: 'my:Own'}", 3, 1)],
)
def test_a_variant_named_blind_stays_the_users_own(model, streams, weight, upgraded):
    text = f"{{study: paper, variants: [blind], variant_settings: {{blind: {{model: {model}}}}}}}"
    blind = upgraded(text).variants["blind"]
    assert (len(blind.model.streams), blind.loss.contrastive_weight) == (streams, weight)
