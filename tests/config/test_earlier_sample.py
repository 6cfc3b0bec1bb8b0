"""A sample workspace keeps the training settings that its models were made with."""

import json

import pytest

from vltint.config.load import load_study

EARLIER = {"epochs": 22, "patience": 22, "batch_size": 8, "learning_rate": 0.003, "clip_norm": 1.0}
RECORD = "results/sample/models/sample/vltint/seed0/run.json"
CHECKPOINT = ".vltint/sample/unfinished/train/sample/vltint/0/key.pt"


@pytest.fixture
def training(write):
    def load(own=None, study="sample"):
        params = write("params.yaml", json.dumps({"study": study, "training": own}))
        return load_study(params).variants["vltint"].training.model_dump(include=set(EARLIER))

    return load


@pytest.fixture
def store(write):
    return lambda settings: write(RECORD, json.dumps({"format": 1, "settings": {"training": settings}}))


@pytest.mark.parametrize("own", [{}, {"epochs": 3}, {"patience": 2, "clip_norm": 5}, {"clip_norm": 0.1}])
def test_earlier_models_keep_their_settings_and_todays_keep_theirs(training, store, caplog, own):
    today = training(own)
    assert today != EARLIER | own
    store(today)
    assert training(own) == today and not caplog.text
    store(EARLIER | own)
    assert training(own) == EARLIER | own and "To train them anew, set " in caplog.text


def test_either_advice_of_the_warning_settles_it(training, store, caplog):
    today = training()
    store(EARLIER)
    assert training(today) == today and training(EARLIER) == EARLIER and not caplog.text
    training()
    assert all(
        f"{key}: {settings[key]}" in caplog.text for settings in (today, EARLIER) for key in ("epochs", "patience")
    )


def test_an_override_that_is_taken_back_does_not_bring_the_earlier_settings(training, store):
    today = training()
    store(today | {"epochs": 22, "patience": 22, "batch_size": 8})
    assert training() == today


@pytest.mark.parametrize("copy", [".vltint/sample/settings/a.json", ".snakemake/vltint/settings.a.json"])
def test_a_first_training_that_was_cut_off_keeps_its_settings(training, write, copy):
    write(copy, json.dumps({"name": "sample", "variants": {"vltint": {"training": EARLIER}}}))
    assert training() != EARLIER
    write(CHECKPOINT, "")
    assert training() == EARLIER


def test_other_studies_and_damaged_records_are_left_alone(training, store, write):
    today, paper = training(), training(study="paper")
    store(EARLIER)
    assert training(study="paper") == paper
    write(RECORD, "{")
    assert training() == today
