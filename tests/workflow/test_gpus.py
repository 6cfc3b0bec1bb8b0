"""GPUs that torch cannot use, with a stand-in for CUDA's answers, and what Slurm is asked for."""

import subprocess
import sys
import warnings

import pytest
import torch
import torch.nn.functional as F
from manual import REPOSITORY
from workspaces import CUT_DOWN, Workspace, wait_for

from vltint.config import ModelSettings
from vltint.decoders import Block

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]


@pytest.fixture
def gpu(monkeypatch):
    def stand_in(capability, cuda="13.0", kernels=CUDA_13):
        def is_available():
            if capability is None and cuda:
                warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old", stacklevel=1)
            return capability is not None

        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: kernels)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda index: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "card")

    return stand_in


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ((None,), "driver on your system is too old.*driver 580.*CUDA 12.6"),
        ((None, None), "built without CUDA"),
        (((7, 0),), "no kernels for the card.*7.0.*CUDA 12.6"),
        (((12, 0), "12.6", ["sm_70", "sm_90"]), "no kernels.*a later CUDA"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_explained(answers, message, gpu, caplog):
    from vltint import InputError
    from vltint._base.cuda import default_device
    from vltint._workflow.devices import require_working_gpus

    gpu(*answers)
    with pytest.raises(InputError, match=message):
        require_working_gpus()
    assert default_device().type == "cpu" and "The CPU is used, since torch" in caplog.text


@pytest.mark.parametrize(
    "answers", [((8, 9),), ((13, 0), "13.0", ["sm_90", "compute_120"]), ((9, 0), None, ["gfx90a"])]
)
def test_a_gpu_that_it_can_use_is_taken(answers, gpu):
    from vltint._base.cuda import default_device

    gpu(*answers)
    assert default_device().type == "cuda"


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
def test_a_run_stops_before_any_job_if_its_gpu_does_not_work(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.write_params(CUT_DOWN)
    workspace.change_params(resources={"train": {"gpu": True}})
    outcome = workspace.snakemake("models", check=False, CUDA_VISIBLE_DEVICES="0")
    assert outcome.status and not outcome.jobs and "To run on the CPU instead" in outcome.output


def test_attention_never_takes_cudnns_kernel(monkeypatch):
    attend, allowed = F.scaled_dot_product_attention, []

    def recorded(*tensors, **options):
        allowed.append(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*tensors, **options)

    monkeypatch.setattr(F, "scaled_dot_product_attention", recorded)
    block = Block(ModelSettings(width=8, heads=2, dropout=0))  # with dropout, a CPU has a kernel of ours
    block(torch.ones(1, 3, 8), torch.ones(1, 1, 3, 3, dtype=torch.bool))
    assert allowed == [False] and torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(("source", "wants"), [({"videos": "f"}, True), ({"features": {"kind": "generic"}}, False)])
def test_importing_holds_no_gpu(source, wants, tmp_path, write):
    write("a.json", {"a": {"duration": 9, "timestamps": [[0, 4]], "sentences": ["a dog"]}})
    write("f/a.npy", "")
    workspace = Workspace(tmp_path)
    dataset = {"splits": {"train": "a.json", "val": "a.json"}} | source
    workspace.write_params({"study": "custom", "datasets": {"d": dataset}, "variants": ["env"]})
    workspace.change_params(**{} if wants else {"datasets": {"d": {"features": {"environment": "f"}}}})
    planned = workspace.snakemake("data/custom/d/shards/0.json", "--dry-run", CUDA_VISIBLE_DEVICES="0").output
    assert "rule extract" in planned and ("gpu=1" in planned) == wants


def test_slurm_is_asked_for_one_node(checkout, write):
    checkout.change_params(training={"devices": 4, "batch_size": 4}, resources={"train": {"gpu": True}})
    submitted = checkout / "submitted"
    scripts = {"sbatch": f'echo "$@" > {submitted}.new; /bin/mv {submitted}.new {submitted}; echo 1'}
    for name, script in (
        dict.fromkeys(("sacct", "squeue", "sinfo", "scontrol", "scancel", "sacctmgr"), "") | scripts
    ).items():
        write(f"slurm/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    command = ["snakemake", "results/sample/models/sample/vltint/seed0/model.json", "--workflow-profile", "slurm"]
    path = f"PATH={checkout.root.parent / 'slurm'}:{checkout.environment()['PATH']}"
    with checkout.running("env", path, *command, "--slurm-no-account") as process:
        wait_for(submitted.exists, process)
    assert {"--gpus=4", "--nodes=1"} <= set(submitted.read_text().partition("--wrap")[0].split())


def test_another_build_of_torch_can_be_installed():
    """Each build pins its own CUDA libraries, so ours must not."""
    pins = (REPOSITORY / "constraints.txt").read_text().splitlines()
    assert not [pin for pin in pins if pin.startswith(("nvidia-", "cuda-", "triton"))]
    command = ["make", "--dry-run", "setup", "TORCH_INDEX=ADDRESS", f"PYTHON={sys.executable}"]
    steps = subprocess.check_output(command, cwd=REPOSITORY, text=True)
    assert 0 < steps.index("--index-url 'ADDRESS' torch torchvision") < steps.index("--editable")
