"""Spreading one training over several devices. torchrun runs this module once for each."""

import datetime
import importlib
import os
import subprocess
import sys
from pathlib import Path

import torch
import torch.distributed as dist

from vltint._base import progress
from vltint._base.errors import JobError
from vltint._workflow.code.sources import use_frozen
from vltint._workflow.job import Task, logged_to
from vltint._workflow.messages import reported
from vltint.config.study import Study


def train_on_devices(task: Task, dataset: str, variant: str, seed: int, checkpoint: Path) -> None:
    devices = task.study.variants[variant].training.devices
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={devices}"]
    arguments = map(str, (task.settings_file, task.log, dataset, variant, seed, checkpoint))
    threads = {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // devices, 1))}
    if subprocess.call([sys.executable, *launch, "-m", __name__, *arguments], env=os.environ | threads):
        raise JobError(f"Training {variant} on {devices} devices failed. The cause is printed above.")


def _train_one_rank(settings_file: str, log: str, dataset: str, variant: str, seed: str, checkpoint: str) -> None:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # The other ranks wait while rank 0 validates.
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=datetime.timedelta(hours=6))
    if dist.get_rank():
        progress.line = None
    study = Study.model_validate_json(Path(settings_file).read_bytes())
    step = importlib.import_module("vltint._workflow.steps.train")  # which imports this module
    with logged_to(Path(log)):
        step.train(study, dataset, variant, int(seed), Path(checkpoint), device)
    dist.destroy_process_group()


if __name__ == "__main__":
    with reported():
        use_frozen()
        _train_one_rank(*sys.argv[1:])
