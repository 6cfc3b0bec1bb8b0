"""One rank of the check of DDP. It leaves its weights in the folder that it is given."""

import sys
from pathlib import Path

import torch
import torch.distributed as dist

from vltint._workflow.doctor.models import trained
from vltint._workflow.torchrun import device_of_process

if __name__ == "__main__":
    with device_of_process() as device:
        torch.save(trained(device), Path(sys.argv[1], f"rank{dist.get_rank()}.pt"))
