"""The rows that say what a score is worth: blind, retrieval and human."""

import pytest
from studies import load_study
from videos import write_clock
from workspaces import TINY, Workspace, rule_of

import vltint


def paragraphs(sentences_by_video):
    return {
        name: {"duration": 6, "timestamps": [[0, 1], [4, 5]], "sentences": sentences}
        for name, sentences in sentences_by_video.items()
    }


FIRST = {"x": ["A man plays the drums.", "He stops."], "y": ["A dog runs on a beach.", "It swims."]}
SECOND = {"x": ["A man plays a guitar.", "He bows."], "y": ["A dog runs in a park.", "It sits."]}


def test_blind_and_human_need_annotations_alone_and_retrieval_joins_them_later(tmp_path, write):
    trained_on = {name: ["The wall is dark.", "The wall is light."] for name in "abcd"}
    files = [write(f"{n}.json", paragraphs(each)) for n, each in enumerate((trained_on, FIRST, SECOND))]
    workspace = Workspace(tmp_path / "w")
    workspace.write_params(
        {
            "study": "custom",
            "datasets": {"d": {"splits": {"train": str(files[0]), "val": list(map(str, files[1:]))}}},
            "extractors": {"name": "pixels", "snippets": 6},
            "variants": ["blind", "human"],
            **TINY,
        }
    )
    assert not {"list_videos", "extract"} & set(map(rule_of, workspace.snakemake().jobs))
    table = (workspace / "results/custom/tables/main.d.val.mart.md").read_text()
    assert "Blind" in table and "one reference" in table and "Swapped" not in table
    said = {name: [{"sentence": text.lower()} for text in texts] for name, texts in FIRST.items()}
    expected = vltint.score(write("first.json", {"results": said}), files[2])
    human = workspace.json("results/custom/summary.json")["d"]["val"]["human"]["mart"]
    assert 0 < human["R"] < 100 and human["R"] == pytest.approx(expected["R"], abs=0.01)

    for name in "abcdxy":
        write_clock(tmp_path / f"videos/{name}.mp4", rate=2, size=(48, 64 + 2 * "abcdxy".index(name)))
    workspace.change_params(
        datasets={"d": {"videos": str(tmp_path / "videos")}}, variants=["blind", "human", "retrieval"]
    )
    workspace.snakemake()
    results = workspace.json("results/custom/evaluations/d/retrieval/given/predictions.val.json")["results"]
    assert [len(results[name]) for name in "xy"] == [2, 2]
    assert {event["sentence"] for event in results["x"]} <= {"the wall is dark .", "the wall is light ."}
    assert "Retrieval gives each event" in (workspace / "results/custom/tables/main.d.val.mart.md").read_text()


def test_the_blind_study_downloads_only_annotations(tmp_path, cli):
    assert cli("init", tmp_path, "--study", "blind")[0] == 0
    planned = Workspace(tmp_path).planned()
    assert {rule for rule in map(rule_of, planned) if rule.startswith(("fetch", "extract"))} == {"fetch_annotations"}
    assert "train/activitynet/blind/0" in planned


def test_all_is_still_the_papers_variants_and_a_users_own_name_wins(write):
    assert "blind" not in load_study(write("params.yaml", "study: paper")).variants
    own = "{study: paper, variants: [retrieval], variant_settings: {retrieval: {model: {layers: 1}}}}"
    study = load_study(write("params.yaml", own))
    assert (list(study.variants), study.controls) == (["retrieval"], ())
