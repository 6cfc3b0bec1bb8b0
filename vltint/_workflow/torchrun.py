"""Spreading one job over several devices. torchrun starts the job's command again, once for each."""

import datetime
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist

from vltint._base import progress
from vltint._base.cuda import default_device
from vltint._base.errors import JobError
from vltint._workflow.job import AS_RANK


def on_each_device(devices: int, module: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command that runs a module once for each, and its environment."""
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={devices}"]
    environment = os.environ | {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // devices, 1)), AS_RANK: "1"}
    return [sys.executable, *launch, "--no-python", sys.executable, "-P", "-m", module, *arguments], environment


def spreads(devices: int, what: str) -> bool:
    """If the job needs several devices and this is its first process, runs it on them and returns True."""
    if devices == 1 or AS_RANK in os.environ:
        return False
    command, environment = on_each_device(devices, "vltint", *sys.argv[1:])
    if subprocess.call(command, env=environment):
        raise JobError(f"{what} on {devices} devices failed. The cause is printed above.")
    return True


@contextmanager
def device_of_process() -> Iterator[torch.device]:
    """A rank joins the other ranks for the length of the block."""
    if AS_RANK not in os.environ:
        yield default_device()
        return
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # The other ranks wait while rank 0 validates.
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=datetime.timedelta(hours=6))
    if dist.get_rank():
        progress.line = None
    yield device
    dist.destroy_process_group()
