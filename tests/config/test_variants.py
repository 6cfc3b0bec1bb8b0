from studies import load_study

from vltint._study.study import Study
from vltint.reporting.catalogue import plans


def study_of(write, text):
    return load_study(write("params.yaml", f"study: paper\n{text}"))


def test_an_heir_has_its_parents_settings_and_sweep_unless_it_settles_them(write):
    study = study_of(
        write,
        """
variants: [heir, settled]
variant_settings:
  base: {extends: mart, training: {epochs: [2, 4]}}
  heir: {extends: base, model: {layers: 1}}
  settled: {extends: base, training: {epochs: 9}}
""",
    )
    found = {name: (v.model.decoder, v.model.layers, v.training.epochs) for name, v in study.variants.items()}
    assert found == {"heir.epochs-2": ("rnn", 1, 2), "heir.epochs-4": ("rnn", 1, 4), "settled": ("rnn", 3, 9)}
    assert (
        list(dict.fromkeys(map(study.sweep_of, study.variants))) == ["heir", "settled"]
        and Study.model_validate_json(study.model_dump_json()) == study
    )


def test_trials_that_differ_in_decoding_share_a_model_and_a_list_of_streams_is_no_sweep(write):
    own = "{model: {streams: [environment, words]}, decoding: {beam: [1, 3]}, sweep: {model: {layers: [1, 2]}}}"
    study = study_of(write, f"variants: [a]\nvariant_settings: {{a: {own}}}")
    assert len(study.variants) == 4 and study.trainings == ["a.beam-1.layers-1", "a.beam-1.layers-2"]
    assert study.model_of("a.beam-3.layers-2") == "a.beam-1.layers-2"


def test_values_that_no_folder_name_can_hold_still_name_different_trials(write):
    study = study_of(write, "variants: [a]\nvariant_settings: {a: {sweep: {model.decoder_options.x: ['a/b', 'a b']}}}")
    assert [variant.model.decoder_options["x"] for variant in study.variants.values()] == ["a/b", "a b"]


def test_the_papers_layout_exists_where_a_data_set_has_two_splits(write):
    found = plans(study_of(write, "tables: {loss: false, mine: {rows: [mart], splits: [youcook2, ae-test]}}"))
    assert found["splits.activitynet.mart"].splits == [("activitynet", "ae-val"), ("activitynet", "ae-test")]
    assert found["mine"].splits == [("youcook2", "val"), ("activitynet", "ae-test")]
    assert not [name for name in found if name.startswith(("splits.youcook2", "loss"))]
