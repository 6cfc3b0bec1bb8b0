"""Which edits to the package change a job's hash."""

import ast
import json
import re

import pytest
from manual import REPOSITORY
from workspaces import Workspace

from vltint._base.layout import PLANNING
from vltint._upgrade.releases import releases
from vltint._upgrade.releases.__main__ import current_hashes
from vltint._version import VERSION
from vltint._workflow.code.syntax import meaning

JOBS = {
    "extract": ["extract", "vltint.features.pretrained:PretrainedExtractors"],
    "read": ["read_annotations"],
    "train": ["train", "vltint.models.decoders.tint:TinTDecoder"],
}


@pytest.fixture
def source(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.copy_source()
    return workspace


def hashes(workspace):
    script = (
        "import json; from vltint._workflow.code.param import code_param\n"
        f"print(json.dumps({{name: code_param(*job) for name, job in {JOBS}.items()}}))"
    )
    return json.loads(workspace.run("python", "-c", script).output)


def edit(workspace, path, old, new):
    assert old in workspace.text(path)
    (workspace / path).write_text(workspace.text(path).replace(old, new))


def test_the_recorded_hashes_are_this_codes():
    assert releases()[VERSION]["hashes"] == current_hashes(), "run: python -m vltint._upgrade.releases"


@pytest.mark.parametrize(
    ("path", "old", "new", "changed"),
    [
        ("data/video.py", '"BICUBIC"', '"BILINEAR"', {"extract"}),
        ("data/video.py", "MOST_DAMAGED = 0.1", "MOST_DAMAGED = 0.2", {"extract"}),
        ("data/annotations.py", "_ROUNDING = 1.0", "_ROUNDING = 2.0", {"read"}),
        ("features/imported.py", "_VLTINT_WIDTH = 2048", "_VLTINT_WIDTH = 1024", set()),
        ("models/layers.py", "import torch.nn.functional as F", "import torch.functional as F", {"train"}),
        ("data/events.py", "event.start + event.end) / 2", "event.start + event.end) / 3", set()),  # the report's
    ],
)
def test_an_edit_changes_the_hashes_of_the_jobs_that_run_it(path, old, new, changed, source):
    before = hashes(source)
    edit(source, f"vltint/{path}", old, new)
    assert {name for name, param in hashes(source).items() if param != before[name]} == changed


def test_hashes_are_kept_between_runs_until_any_code_changes(source):
    fresh = hashes(source)
    (source / PLANNING).mkdir(parents=True)
    assert hashes(source) == fresh
    count = "from vltint._workflow.code import modules, param; param.code_param('summary')\n"
    count += "print(modules.module_at.cache_info().currsize)"
    assert [int(source.run("python", "-c", count).output) > 0 for _ in range(2)] == [True, False]
    assert hashes(source) == fresh
    edit(source, "vltint/data/annotations.py", "_ROUNDING = 1.0", "_ROUNDING = 2.0")
    assert {name for name, param in hashes(source).items() if param != fresh[name]} == {"read"}


def test_moving_a_function_and_a_module_changes_no_hash(source):
    before, text = hashes(source), source.text("vltint/models/layers.py")
    (function,) = (
        ast.get_source_segment(text, n) for n in ast.parse(text).body if getattr(n, "name", "") == "sinusoids"
    )
    (source / "vltint/waves.py").write_text(f"import math\n\nimport torch\nfrom torch import Tensor\n\n{function}\n")
    edit(source, "vltint/models/layers.py", function, "from vltint.waves import sinusoids")
    (source / "vltint/data/clock.py").rename(source / "vltint/features/timing.py")
    edit(
        source, "vltint/data/video.py", "from vltint.data.clock import read_clock", "from vltint.features import timing"
    )
    edit(source, "vltint/data/video.py", "= read_clock(", "= timing.read_clock(")
    assert hashes(source) == before


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("raise E('one')", "raise E(f'{a} two' + 'three')", True),
        ("raise E(f'{few(a)} and {b.join(c)}')", "raise E(f'{b.join(c)}, or {few(a)}')", True),
        ("x = 1", "logger.warning('%s', x)\nx = 1", True),
        ("x = 1", "logging.getLogger(__name__).info('a')\nx = 1", True),
        ("raise E('one')", "raise F('one')", False),
        ("logger.info('%s', step())", "logger.info('%s', 1)", False),
        ("x = 'one'", "x = 'two'", False),
        ("print('one')", "print('two')", False),
        ("x = y.log('e')", "x = y.log('2')", False),
        ("f(*[])", "f()", False),
    ],
)
def test_only_the_text_of_messages_is_outside_the_hash(first, second, is_same):
    assert (meaning(ast.parse(first), list) == meaning(ast.parse(second), list)) == is_same


def test_every_step_and_public_name_is_recorded():
    recorded = releases()[VERSION]["hashes"]
    rules = "".join(path.read_text() for path in (REPOSITORY / "workflow/rules").glob("*.smk"))
    assert {f"step {step}" for step in re.findall(r'code_of\("(\w+)"', rules)} | {"Encoder", "Term", "score"} <= set(
        recorded
    )
