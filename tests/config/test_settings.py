import pytest
import yaml
from manual import REPOSITORY, example_blocks
from studies import load_study

from vltint import InputError
from vltint._study.study import Study

BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("trainng: {}", "unknown setting 'trainng'. Did you mean 'training'"),
        ("model: {layer: 2}", "model: unknown setting 'layer'. Did you mean 'layers'"),
        ("variants: [vltnt]", "unknown variant 'vltnt'. Did you mean 'vltint'"),
        ("variants: [env]\nvariant_settings: {envv: {}}", "Did you mean 'env'"),
        ("variant_settings: {vltnt: {training: {epochs: 1}}}", "Did you mean 'vltint'"),
        ("variant_settings: {env: {loss: {smoothing: 0}}}", "variant env: loss: .*'label_smoothing'"),
        ("model: {decoder: tnt}", "Did you mean 'tint'"),
        ("model: {width: 30}", r"width \(30\) must be even and a multiple of heads"),
        ("model: {streams: [sound]}", "model.streams"),
        ("extractors: {name: sigilp}", "Did you mean 'siglip'"),
        ("extractors: {name: siglip, backbone: resnet18}", "extractors.backbone.*LIBRARY:NAME"),
        ("extractors: {name: siglip, text: 'tranformers:t5'}", "extractors.text.*Did you mean 'transformers'"),
        ("extractors: {backbone: 'timm:resnet18'}", "'backbone' applies to the presets"),
        ("extractors: {name: siglip, weights: {words: w.pth}}", "'weights.words' does not apply"),
        ("variants: [vltint, retreival]", "Did you mean 'retrieval'"),
        ("variants: [vltint, human]", "'human' needs a split with two"),
        ("model: {layers: true}", "takes a number"),
        ("training: {batch_size: 0}", "training.batch_size"),
        ("training: {learning_rate: .nan}", "learning_rate"),
        ("training: {devices: 9, batch_size: 8}", "cannot be split over 9 devices"),
        ("seeds: [1, 1]", "seed is listed twice"),
        ("seeds: [1]\nseeds: [2]", "line 3: .*'seeds' stands twice"),
        ("model:\n\twidth: 2", "line 3: .*spaces, not tabs"),
        ("format: 3", "settings format 3.*Upgrade"),
        ("datasets: {../up: {}}", "names a folder"),
        ("systems: {vltint: {sample: {val: a.json}}}", "'vltint' is taken"),
        ("systems: {x: {sample: {tst: p.json}}}", "Did you mean 'test'"),
        ("tables: {t: {rows: [vltnt]}}", "tables.t.rows: .*'vltnt'. Did you mean 'vltint'"),
        ("tables: {t: {rows: [vltint], against: mrt}}", "tables.t.against: .*Did you mean 'mart'"),
        ("tables: {t: {rows: [vltint], splits: [tst]}}", "tables.t.splits: .*Did you mean 'test'"),
        ("tables: {t: {rows: [vltint, vltint]}}", "'vltint' stands twice in 'rows'"),
        ("tables: {t: {rows: [{row: mart, cite: 'a}b'}]}}", "key in LaTeX"),
        ("tables: {cost: {rows: [vltint]}}", "'cost' is taken"),
        ("systems: {x: {sample: {test: p}}}\ntables: {t: {rows: x, splits: val}}", "'x' is scored on none"),
        ("names: {mrt: M}", "names: .*Did you mean 'mart'"),
        ("variants: [a]\nvariant_settings: {a: {extends: b}, b: {extends: a}}", "circle: a, b, a"),
        ("variants: [a]\nvariant_settings: {a: {extends: mrt}}", "extends: .*Did you mean 'mart'"),
        ("variant_settings: {env: {sweep: {training.epoch: [1, 2]}}}", "variant env: .*Did you mean 'epochs'"),
        ("variant_settings: {env: {sweep: {training.epochs: 3}}}", "training.epochs needs a list"),
        ("variant_settings: {env: {training: {epochs: [2, 2]}}}", "lists a value twice"),
        ("variant_settings: {env: {start: absent}}", "start: there is no saved model at .*absent"),
        ("variant_settings: {env: {start: results/sample/models/sample/env/seed0}}", "start from itself"),
        ("model: {encoder: mine.py}", "model.encoder: .*module:Class"),
        ("datasets: {sample: {streams: {agents: a.h5}}}", "streams.agents is also given by the videos"),
        ("datasets: {sample: {streams: {s: s3d.pickle}}}", "streams.s: .*pickle.*numpy.savez"),
        ("datasets: {sample: {streams: {s: 'f/*_rgb.npy'}}}", "write {id} once"),
        ("model: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("model: &a [*a]", "nested deeper"),
        (BOMB, "expands to more"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_setting_is_named(lines, message, write):
    with pytest.raises(InputError, match=f"params.yaml.*{message}"):
        load_study(write("params.yaml", f"study: sample\n{lines}"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_they_say(encoding, write):
    text = 'study: sample\r\nloss:\r\nseeds: 010\r\ntraining: {learning_rate: 1e-4, bf16: "false", epochs: "7"}\r\n'
    study = load_study(write("params.yaml", text.encode(encoding)))
    training = study.variants["mart"].training
    assert (training.learning_rate, training.bf16, training.epochs, study.seeds) == (1e-4, False, 7, (10,))


def test_an_entry_is_switched_off_in_any_word_for_false(write):
    study = load_study(write("params.yaml", "study: paper\ndatasets: {youcook2: off}\ntables: {loss: No}"))
    assert list(study.datasets) == ["activitynet"] and "loss" not in study.tables


@pytest.mark.parametrize("name", ["sample", "paper"])
def test_a_blank_setting_keeps_the_studys_value(name, write):
    blanks = (REPOSITORY / "workflow/blank_params.yaml").read_text()
    assert load_study(write("a.yaml", f"study: {name}\n{blanks}")) == load_study(write("b.yaml", f"study: {name}"))


def test_the_paper_study_has_every_variant_and_they_all_differ(write):
    study = load_study(write("params.yaml", "study: paper"))
    assert len({variant.model_dump_json() for variant in study.variants.values()}) == 18
    assert (len(study.seeds), list(study.datasets)) == (3, ["activitynet", "youcook2"])
    assert Study.model_validate_json(study.model_dump_json()) == study


def test_only_the_streams_in_use_are_extracted(write):
    assert load_study(write("p.yaml", "study: paper\nvariants: [mart, lang]")).parts == ["environment", "words"]


def test_variants_that_need_a_stream_the_import_lacks_are_refused(write):
    text = "study: paper\nvariants: [mart, vltint]\ndatasets: {youcook2: {features: {kind: mart, environment: x}}}"
    with pytest.raises(InputError, match=r"no agents or words.*: vltint"):
        load_study(write("p.yaml", text))


@pytest.mark.parametrize(
    "page",
    [
        "settings.md",
        "paper.md",
        "features.md",
        "streams.md",
        "variants.md",
        "tables.md",
        "parts.md",
        "language.md",
        "figures.md",
    ],
)
def test_the_manuals_settings_are_valid(page, write):
    blocks = example_blocks(page, "yaml")
    assert blocks
    for block in blocks:
        assert load_study(write("params.yaml", yaml.safe_dump({"study": "paper"} | yaml.safe_load(block)))).variants


@pytest.mark.parametrize(
    "datasets", ["[youcook2]", "youcook2", "{youcook2: youcook2}", "{youcook2: {extends: youcook2}}"]
)
def test_any_study_can_name_a_data_set(write, datasets):
    named = load_study(write("p.yaml", f"study: custom\ndatasets: {datasets}")).datasets
    assert named == {"youcook2": load_study(write("p.yaml", "study: paper")).datasets["youcook2"]}


def test_settings_know_metrics_as_people_write_them(write):
    text = "study: sample\ntraining: {metric: meteor}\ntables: {main: {metrics: [BLEU-4, CIDEr]}}"
    study = load_study(write("p.yaml", text))
    assert study.variants["vltint"].training.metric == "M" and study.tables["main"].metrics == ("B@4", "C")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets: [youcook]", "neither a built-in data set nor a file. Did you mean 'youcook2'"),
        ("variants: []", "the study has no row"),
        ("training: {metric: SPICE}", "unknown metric 'SPICE'"),
        ("tables: {main: {metrics: [B@3]}}", "Did you mean 'B@4'"),
        ("systems: {x: theirs.json}", "files by data set and split"),
        ("metrics: {b4: mine:Mine}", "taken by 'B@4'"),
        ("decoding: {beam: 2, top_p: 0.9}", "a beam does not sample"),
        ("systems: {x: nowhere:Class}", "systems.x: The system 'nowhere:Class' cannot be imported"),
        ("systems: {x: vltint.systems:System}", "lacks the method caption"),
        ("systems: {x: {sample: {val: [a.json, a.json]}}}", "a.json is listed twice"),
        ("systems: {swapped-video: {sample: {val: a.json}}}", "is taken"),
    ],
)
def test_a_wrong_row_column_or_data_set_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        load_study(write("p.yaml", f"study: sample\n{text}"))
