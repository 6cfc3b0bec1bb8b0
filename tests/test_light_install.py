"""A new environment with only what requirements-scoring.txt names, linked from this one's packages."""

import json
import subprocess
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from manual import REPOSITORY
from packaging.requirements import Requirement


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    root = tmp_path_factory.mktemp("light")
    venv.create(root)
    packages = next(root.glob("lib/*/site-packages"))
    lines = (REPOSITORY / "requirements-scoring.txt").read_text().splitlines()
    needed = [Requirement(line) for line in lines if not line.startswith("#")]
    for each in (distribution(r.name) for r in needed if not r.marker or r.marker.evaluate()):
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(each.locate_file(top))
    (packages / "vltint").symlink_to(REPOSITORY / "vltint")
    (packages / "vltint-0.dist-info").mkdir()
    (packages / "vltint-0.dist-info/METADATA").write_text("Name: vltint\nVersion: 0\n")
    return lambda *arguments: subprocess.run([root / "bin/python", "-I", *arguments], capture_output=True, text=True)


def test_it_scores_compares_and_ranks_without_torch(light, write):
    assert "No module named 'torch'" in light("-c", "import torch").stderr
    a, b = (write(f"{name}.json", {"v": {"timestamps": [[0, 5]], "sentences": ["A man runs far."]}}) for name in "ab")
    dense = light("-m", "vltint", "score", a, "--references", b, "--task", "dense", "--json")
    assert json.loads(dense.stdout)["SODA_c"] == pytest.approx(100), dense.stderr
    table = Path(a).with_suffix(".tex")
    for command in (["compare", a, b], ["score", a, b, "--protocol", "vltint", "--table", table]):
        done = light("-m", "vltint", *command, "--references", b)
        assert done.returncode == 0, done.stderr
    assert "tokenised" in table.with_suffix(".notes.tex").read_text()


@pytest.mark.parametrize("command", ["init", "run", "table", "caption"])
def test_the_other_commands_say_what_to_install(command, light, write):
    folder = write("params.yaml", "study: sample").parent
    done = light("-m", "vltint", command, folder, *(["--model", folder] if command == "caption" else []))
    assert done.returncode == 2 and "pip install ." in done.stderr and "Traceback" not in done.stderr
