"""Whatever a user does, in whatever order, the results end as a build from nothing gives them.

VLTINT_RANDOM_STEPS=30 runs the long form, and VLTINT_RANDOM_SEED draws other steps.
"""

import os
import random
import shutil
import subprocess
import time

import numpy as np
from small_study import ENCODER, SENTENCES, start_small
from workspaces import Workspace

STEPS, SEED = (int(os.environ.get(f"VLTINT_RANDOM_{name}", usual)) for name, usual in (("STEPS", 9), ("SEED", 0)))
SOURCES = ("params.yaml", "Snakefile", "mine.py", "train.csv", "val.csv", "f", "profiles")


def edit_settings(workspace, draw):
    choices = [
        {"training": {"learning_rate": draw.choice([0.01, 0.02, 0.04])}},
        {"decoding": {"beam": draw.choice([1, 2, 3])}},
        {"variants": draw.choice([["mine"], ["env", "mine"], ["mine", "env"]])},
        {"seeds": [draw.choice([0, 1])]},
    ]
    workspace.change_params(**draw.choice(choices))


def edit_captions(workspace, draw):
    path = workspace / draw.choice(["train.csv", "val.csv"])
    header, *lines = path.read_text().splitlines()
    lines[0] = f"{lines[0][0]},0,9,{draw.choice([*SENTENCES, 'a dog sits on the mat'])},9"
    path.write_text("\n".join([header, *lines, ""]))


def edit_features(workspace, draw):
    name = draw.choice("abcdef")
    np.save(workspace / f"f/{name}.npy", np.random.default_rng([ord(name), draw.randrange(2)]).random((100, 8)))


def edit_module(workspace, draw):
    (workspace / "mine.py").write_text(ENCODER.format(gain=draw.choice([1, 2, 3])))


def kill(workspace, draw):
    command = draw.choice([["snakemake", "--cores", "all"], ["dvc", "repro"]])
    with workspace.running(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        time.sleep(draw.uniform(2, 20))


def snakemake(workspace, draw):
    workspace.snakemake(draw.choice(["all", "all", "models", "features"]))


def dvc_repro(workspace, draw):
    workspace.run("dvc", "repro")


def dvc_exp_run(workspace, draw):
    workspace.run("dvc", "exp", "run", "-S", f"training.learning_rate={draw.choice([0.01, 0.02, 0.04])}")


EDITS, RUNS = [edit_settings, edit_captions, edit_features, edit_module], [kill, snakemake, dvc_repro, dvc_exp_run]


def drawn_steps(draw):
    """Edits and runs take turns, and each kind comes once before any comes again."""
    while True:
        for pair in zip(draw.sample(EDITS, len(EDITS)), draw.sample(RUNS, len(RUNS)), strict=True):
            yield from pair


def results(workspace, built):
    """Those of the files that the build from nothing has, without the ones that hold times."""
    patterns = ["data/*/*/features/*", "results/*/models/*/*/*/model.*", "results/*/models/*/*/*/decoding.json"]
    patterns += ["results/*/evaluations/*/*/*/predictions.*", "results/*/evaluations/*/*/*/scores.*"]
    patterns += ["results/*/summary.json", "results/*/tables/main.*"]
    files = [path.relative_to(built.root) for pattern in patterns for path in built.root.glob(pattern)]
    return {str(file): (workspace / file).read_bytes() for file in files}


def test_random_steps_end_with_the_results_of_a_build_from_nothing(tmp_path):
    workspace, draw = Workspace(tmp_path / "lived in"), random.Random(SEED)
    own = {"mine": {"extends": "env", "model": {"encoder": "mine:Scaled"}}}
    start_small(workspace, variants=["mine"], variant_settings=own)
    edit_module(workspace, draw)
    workspace.commit()
    for number, step in zip(range(STEPS), drawn_steps(draw), strict=False):
        print(number, step.__name__, flush=True)
        step(workspace, draw)
    workspace.snakemake()

    fresh = Workspace(tmp_path / "fresh")
    for name in SOURCES:
        (shutil.copytree if (workspace / name).is_dir() else shutil.copy)(workspace / name, fresh / name)
    fresh.snakemake()
    assert len(expected := results(fresh, fresh)) > 15 and results(workspace, fresh) == expected
    assert workspace.tables("custom") == fresh.tables("custom") and workspace.planned() == set()
    assert workspace.run("vltint", "table").output == fresh.run("vltint", "table").output
