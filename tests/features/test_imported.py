import numpy as np
import pytest
from manual import example_blocks
from workspaces import TINY, Workspace

from vltint import Captioner, InputError
from vltint.config.features import ImportedFeatures
from vltint.features.imported import Importer

ROWS = np.arange(12, dtype=np.float32).reshape(3, 4)


def importer(kind, **settings):
    return Importer(ImportedFeatures(kind=kind, environment="unused", **settings), max_agents=2)


def vltint_json(entries):
    return {"video_features": [{"features": entry} for entry in entries]}


def save(folder, name, array):
    np.save(folder / name, array)
    return folder / name


@pytest.mark.parametrize("wrap", [lambda row: [row], lambda row: row], ids=["activitynet", "youcook2"])
def test_vltint_files(wrap, write):
    files = {
        "environment": write("e.json", vltint_json(map(wrap, ROWS.tolist()))),
        "agents": write("a.json", vltint_json([[], ROWS.tolist(), ROWS[2:].tolist()])),
        "words": write("w.json", [["dog", "run"], ["cat"], []]),
    }
    features = importer("vltint", width=4).read("v", files, 9.0, list(files))
    np.testing.assert_array_equal(features.arrays["environment"], ROWS)
    np.testing.assert_array_equal(features.arrays["agents"], ROWS)
    assert features.arrays["agent_counts"].tolist() == [0, 2, 1] and features.labels["words"][0] == ["dog", "run"]
    with pytest.raises(InputError, match=r"e\.json has shape \(3, (1, )?4\); expected \(rows, 2048\)"):
        importer("vltint").read("v", files, 9.0, list(files))
    files["agents"] = write("a.json", vltint_json([[]]))
    with pytest.raises(InputError, match=r"a\.json has 1 snippets; expected 3"):
        importer("vltint", width=4).read("v", files, 9.0, list(files))


@pytest.mark.parametrize(("rule", "stride"), [("activitynet", 15), ("youcook2", 16)])
def test_mart_files_keep_their_own_time_step(rule, stride, tmp_path, write):
    files = {
        end: save(tmp_path, f"x{end}", np.ones((20, width)))
        for end, width in (("_resnet.npy", 2048), ("_bn.npy", 1024))
    }
    reader = importer("mart", durations=str(write("d.csv", "x,10.5,317\n")), step_rule=rule)
    features = reader.read("v_x", files, 10.5, ["environment"])
    assert features.arrays["environment"].shape == (20, 3072)
    assert features.duration == pytest.approx(20 * 10.5 * stride / 317)
    assert reader.read("v__0CqozZun3U", files, 10.5, ["environment"]).duration == 10


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (ROWS[0], r"shape \(4,\); expected \(rows, 4\)"),
        (ROWS.T, r"shape \(4, 3\)"),
        (ROWS * np.nan, "NaN"),
        (np.array([{}]), "not a plain"),
    ],
)
def test_a_wrong_array_is_refused(array, message, tmp_path):
    with pytest.raises(InputError, match=rf"x\.npy.*{message}"):
        importer("generic", width=4).read("x", {"environment": save(tmp_path, "x.npy", array)}, 1.0, ["environment"])


@pytest.mark.workflow
def test_a_study_on_imported_features_has_a_report_without_pictures(tmp_path, write):
    random = np.random.default_rng(0)
    for split, names in (("train", "abcd"), ("val", "ef")):
        captions = {"duration": 9, "timestamps": [[0, 4], [4, 9]], "sentences": ["a dog runs", "<script it sits"]}
        write(f"{split}.json", {f"v_{name}": captions for name in names})
        for name in names:
            rows = random.random((random.integers(3, 130), 4)).tolist()
            write(f"env/v_{name}.json", vltint_json(rows))
            write(f"agents/v_{name}.json", vltint_json([[row, row[::-1]] for row in rows]))
            write(f"words/v_{name}.json", [["dog", "<i>lawn"]] * len(rows))
    features = {"kind": "vltint", "environment": "env", "agents": "agents", "words": "words", "width": 4}
    workspace = Workspace(tmp_path)
    dataset = {"splits": {"train": "train.json", "val": "val.json"}, "features": features}
    workspace.write_params({"study": "custom", "datasets": {"d": dataset}, "extractors": {"name": "pixels"}, **TINY})
    workspace.snakemake()
    report = (workspace / "results/custom/report.html").read_text()
    assert "Imported vltint features" in report and "image/jpeg" not in report
    assert "&lt;i&gt;lawn" in report and "&lt;script" in report and "<script" not in report
    with pytest.raises(InputError, match="cannot read videos"):
        Captioner(workspace / "results/custom/models/d/vltint/seed0").caption(write("a.mp4", ""))


@pytest.mark.workflow
def test_generic_files_with_another_ending_or_transposed_are_named(tmp_path, write):
    captions = {"duration": 12, "timestamps": [[0, 4]], "sentences": ["a dog"]}
    for split, names in (("train", "ab"), ("val", "cd")):
        write(f"{split}.json", dict.fromkeys(names, captions))
        for name in names:
            save(write("ending/.keep", "").parent, f"{name}_rgb.npy", np.ones((24, 2048)))
            save(write("turned/.keep", "").parent, f"{name}.npy", np.ones((2048, 24)))
    splits = {"train": "train.json", "val": "val.json"}
    datasets = {n: {"splits": splits, "features": {"kind": "generic", "environment": n}} for n in ("ending", "turned")}
    workspace = Workspace(tmp_path)
    workspace.write_params(
        {"study": "custom", "datasets": datasets, "variants": ["env"], "extractors": {"name": "pixels"}}
    )
    indexes = [f"data/custom/{name}/index.json" for name in datasets]
    output = workspace.snakemake(*indexes, "--keep-going", check=False).output
    assert "give 'ending/{id}_rgb.npy' under 'streams'" in output
    assert not (workspace / indexes[1]).exists()
    assert "turned/a.npy has 2048 rows of width 24, which is 171 rows a second. Is it transposed?" in output


@pytest.mark.workflow
def test_a_bad_file_is_left_out_like_a_bad_video(tmp_path, write):
    captions = {"duration": 12, "timestamps": [[0, 4]], "sentences": ["a dog"]}
    write("train.json", dict.fromkeys("abcdefgh", captions))
    write("val.json", dict.fromkeys("ij", captions))
    for name in "defghij":
        save(write("f/.keep", "").parent, f"{name}.npy", ROWS + ord(name))
    write("f/a.npy", "damaged")
    save(tmp_path, "f/b.npy", ROWS * np.nan)
    save(tmp_path, "f/c.npy", ROWS.T)
    sources = {"old": {"features": {"kind": "generic", "environment": "f"}}, "new": {"streams": {"environment": "f"}}}
    datasets = {name: {"splits": {"train": "train.json", "val": "val.json"}} | each for name, each in sources.items()}
    workspace = Workspace(tmp_path)
    workspace.write_params(
        {"study": "custom", "datasets": datasets, "variants": ["env"], "extractors": {"name": "pixels"}}
    )
    indexes = [f"data/custom/{name}/index.json" for name in datasets]
    assert "going on with 5 of 8 videos" in workspace.snakemake(*indexes).output
    for name in datasets:
        lacking = workspace.json(f"data/custom/{name}/coverage.json")["splits"]["train"]["lacking"]
        assert "a.npy is not a plain" in lacking["a"] and "NaN" in lacking["b"] and "transposed" in lacking["c"]
    workspace.change_params(datasets={name: {"min_coverage": 0.9} for name in datasets})
    assert workspace.snakemake(*indexes, "--keep-going", check=False).output.count("Only 5 of the 8 videos") == 2


@pytest.mark.workflow
def test_the_manuals_example_reads_the_authors_release(tmp_path, write):
    captions = {"duration": 9, "timestamps": [[0, 4]], "sentences": ["a dog runs"]}
    for name in ("train", "anet_entities_val_1", "anet_entities_val_2", "anet_entities_test_1", "anet_entities_test_2"):
        write(f"captions/{name}.json", {"v_a" if name == "train" else "v_b": captions})
    for value, video in enumerate(("v_a", "v_b"), start=1):
        write(f"anet/c3d_env/{video}.json", vltint_json([[[value] * 2048]] * 3))
        write(f"anet/c3d_agent/{video}.json", vltint_json([[[value] * 2048]] * 3))
        write(f"anet/clip_b16/lang_feature/{video}.json", [["dog"]] * 3)
        write(f"anet/clip_b16/sent_feature/{video}.json", [[0.5]])
    example = next(block for block in example_blocks("features.md", "yaml") if "kind: vltint" in block)
    write("params.yaml", "study: paper\n" + example)
    workspace = Workspace(tmp_path)
    workspace.change_params(
        datasets={"activitynet": {"annotations": "captions", "shards": 1}}, extractors={"name": "pixels"}
    )
    workspace.snakemake("data/paper/activitynet/index.json")
    assert workspace.json("data/paper/activitynet/index.json")["widths"] == {"environment": 2048, "agents": 2048}
