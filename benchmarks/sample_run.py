"""Times the sample, and an idle `snakemake` after it. Several checkouts take turns, since a machine's speed drifts."""

import argparse
import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

SNAKEMAKE = ("snakemake", "--cores", "all")
IDLE_RUNS = 5


def timed(checkout: Path, workspace: Path, *command: str, meter: Path | None = None) -> tuple[float, float]:
    """The wall and CPU seconds of `python -m` with that checkout's code."""
    paths = [checkout.resolve(), *([Path(__file__).resolve().parent / "meter"] if meter else [])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "METER_FOLDER": str(meter)}
    cpu, start = _childrens_cpu(), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-P", "-m", *command], cwd=workspace, env=environment, capture_output=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed with {checkout}:\n{done.stderr.decode()}")
    return time.perf_counter() - start, _childrens_cpu() - cpu


def _childrens_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def by_step(meter: Path) -> dict[str, Counter[str]]:
    """Each step's number of jobs, and their CPU seconds of work and of starting."""
    steps: dict[str, Counter[str]] = defaultdict(Counter)
    for process in (json.loads(file.read_text()) for file in meter.iterdir()):
        if (arguments := process.pop("arguments"))[:1] == ["job"]:
            # The step is the last plain name, since a log and a param are none.
            steps[[each for each in arguments if each.isidentifier()][-1]].update(process, jobs=1)
    return steps


def turn(checkout: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as workspace, tempfile.TemporaryDirectory() as meter:
        timed(checkout, Path(workspace), "vltint", "init", ".")
        wall, cpu = timed(checkout, Path(workspace), *SNAKEMAKE, meter=Path(meter))
        idle = statistics.median(timed(checkout, Path(workspace), *SNAKEMAKE)[0] for _ in range(IDLE_RUNS))
        steps = by_step(Path(meter))
    # All else is outside: Snakemake, the shells, and the jobs' imports, late ones included.
    outside = 1 - sum(step["work"] for step in steps.values()) / cpu
    return {"wall_s": wall, "cpu_s": cpu, "share_outside_work": outside, "idle_s": idle, "steps": steps}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+", metavar="CHECKOUT")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    for checkout in options.checkouts:
        if not (checkout / "vltint").is_dir():
            parser.error(f"{checkout} is not a checkout of vltint")
        compileall.compile_dir(checkout / "vltint", quiet=1)  # as an install does
    for checkout in options.checkouts * options.repeats:
        print(json.dumps({"checkout": str(checkout), **turn(checkout)}), flush=True)


if __name__ == "__main__":
    main()
