"""The public interface: what the manual lists, used as the manual shows, with no workspace."""

import importlib
import re

from manual import REPOSITORY, example_blocks

RELEASED = {
    "vltint": {"Captioner", "Event", "InputError", "JobError", "compare", "score"},
    "vltint.decoders": {"Block", "Decoder", "ModelSettings", "Rows", "causal_mask"},
}


def test_the_manual_lists_every_public_name_and_each_is_documented():
    rows = re.findall(r"^- `(vltint[\w.]*)`: (.*)$", (REPOSITORY / "docs/formats.md").read_text(), re.MULTILINE)
    listed = {module: set(re.findall(r"`(\w+)`", names)) for module, names in rows}
    packages = {f"vltint.{path.parent.name}" for path in (REPOSITORY / "vltint").glob("*/__init__.pyi")}
    assert packages <= listed.keys() and all(names <= listed[module] for module, names in RELEASED.items())
    for name, names in listed.items():
        module = importlib.import_module(name)
        assert set(module.__all__) == names, name
        assert [each for each in names if not getattr(module, each).__doc__] == []


def test_the_manuals_program_learns_its_sentences(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example_blocks("python.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines() == ["a man runs", "he stops"] and not list(tmp_path.iterdir())


def test_the_manuals_pieces_caption_as_the_captioner_does(built, monkeypatch, capsys):
    import vltint

    monkeypatch.chdir(built.root)
    exec(example_blocks("python.md", "python")[2], {})
    captioner = vltint.Captioner("results/sample/models/sample/vltint/seed0")
    written = captioner.caption("raw/sample/videos/val-0000.mp4", [(0, 2), (3, 5)], beam=3)
    assert capsys.readouterr().out.splitlines() == [event.sentence for event in written]
