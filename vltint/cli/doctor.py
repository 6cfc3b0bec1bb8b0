"""`vltint doctor`: tries each path that a study would take on this machine, so that a fault shows before the run."""

import logging
import tempfile
import textwrap
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vltint._base import progress
from vltint._base.errors import InputError, JobError, listed
from vltint._base.install import require
from vltint._base.layout import PARAMS, revisions_file
from vltint._base.printable import printable
from vltint.cli.workflow import enter


def _checks() -> dict[str, tuple[Callable[[Any], str], str]]:
    """Each, with what to do if it fails."""
    from vltint._workflow.doctor import inputs, models

    return {
        "GPU": (inputs.gpu, "To run on the CPU, put CUDA_VISIBLE_DEVICES= before the command."),
        "extraction": (inputs.extraction, "docs/features.md says how to name other networks, or local weights."),
        "bfloat16": (models.bf16_step, "Set training.bf16 and training.cpu_bf16 to false."),
        "memory": (models.memory, "Lower training.batch_size, or raise training.devices."),
        "resuming": (models.resuming, "Check that the workspace's disk has room. Until then, do not stop a training."),
        "DDP": (models.ddp, "Keep training.devices at 1, or check NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME."),
        "decoding": (models.decoding, "Set resources.predict.gpu to false, and check any decoder of your own."),
        "data loader": (inputs.loader, "With resources.train.threads at 1, no worker is used."),
        "downloads": (inputs.downloads, "Name your own copies under the data set's 'annotations' and 'videos'."),
    }


def doctor(options: Namespace) -> None:
    require("torch")
    from vltint._base.cuda import default_device
    from vltint._study.load import resolve_study
    from vltint._upgrade.plan import Upgrade
    from vltint._workflow.doctor.trial import Fault, Trial, Untried
    from vltint.features.networks import hub

    if has_workspace := options.dir != Path() or PARAMS.exists():
        enter(options.dir)
    study = Upgrade().study if has_workspace else resolve_study({"study": "sample"}, PARAMS)
    revisions = hub.recorded(revisions_file(study.name)) | study.extractors.revisions
    study = study.model_copy(update={"extractors": study.extractors.model_copy(update={"revisions": revisions})})
    progress.line, device, failed = None, default_device(), []
    print(f"Trying the study {study.name} on {device.type}." + " There is no workspace here." * (not has_workspace))
    logging.getLogger("vltint.training").setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix=".doctor", dir=Path.cwd() if has_workspace else None) as scratch:
        for name, (check, remedy) in _checks().items():
            started = time.perf_counter()
            try:
                if name == "downloads" and not options.downloads:
                    raise Untried("Give --downloads to ask the study's addresses for their first bytes.")
                outcome, said = (
                    "held",
                    f"{check(Trial(study, device, Path(scratch)))} ({time.perf_counter() - started:.0f} s)",
                )
            except Untried as reason:
                outcome, said = "not tried", str(reason)
            except Exception as error:  # noqa: BLE001 - whatever would stop a run is a finding, and the other checks go on
                cause = (
                    str(error)
                    if isinstance(error, Fault | InputError)
                    else f"{type(error).__name__}: {str(error)[:400]}"
                )
                outcome, said = "FAILED", f"{cause}\n{remedy}"
                failed.append(name)
            print(f"{name:13}{outcome:11}{textwrap.indent(printable(said), ' ' * 24).lstrip()}", flush=True)
    if failed:
        raise JobError(f"These checks failed: {listed(failed)}.")
