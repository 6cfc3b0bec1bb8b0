import os
import subprocess
import sys

import pytest

from vltint import InputError
from vltint._workflow.devices import claim_gpus

CLAIM = """
import os
from vltint._workflow.devices import claim_gpus
with claim_gpus(1):
    print(os.environ["CUDA_VISIBLE_DEVICES"])
"""


def test_parallel_jobs_get_different_gpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,7")
    environment = dict(os.environ)
    with claim_gpus(2):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "4,6"
        assert subprocess.check_output([sys.executable, "-c", CLAIM], env=environment, text=True).strip() == "7"
    assert subprocess.check_output([sys.executable, "-c", CLAIM], env=environment, text=True).strip() == "4"


def test_more_devices_than_gpus_is_refused(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(InputError, match="only 1 GPUs"), claim_gpus(2):
        pass


def test_rules_declare_their_resources(checkout):
    checkout.change_params(training={"devices": 2}, resources={"train": {"gpu": True, "mem_mb": 1234, "runtime": 77}})
    planned = checkout.snakemake("models", "--dry-run", CUDA_VISIBLE_DEVICES="0,1").output
    assert all(resource in planned for resource in ("gpu=2", "mem_mb=1234", "runtime=77"))


def test_planning_scoring_and_help_never_import_torch():
    modules = "vltint.cli.main, vltint._workflow.launch, vltint.metrics.scoring, vltint._workflow.steps.score"
    slow = "[name for name in ('torch', 'mlflow', 'av') if name in sys.modules]"
    script = f"import sys, snakemake.api, vltint._upgrade.plan, {modules}; print({slow})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
