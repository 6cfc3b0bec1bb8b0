"""Running the real workflow, as a user would, on a cut-down study."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from filelock import FileLock
from manual import REPOSITORY

from vltint.config.merging import merged

TINY = {
    "model": {"width": 16, "heads": 2, "feed_forward": 16, "layers": 1, "dropout": 0.1},
    "training": {"epochs": 3, "batch_size": 2, "learning_rate": 0.01},
    "seeds": [0],
    "resources": {group: {"threads": 1} for group in ("extract", "train", "predict")},
}
CUT_DOWN = {
    "study": "sample",
    "datasets": {"sample": {"synthetic": {"videos": {"train": 14, "val": 4, "test": 4}}, "shards": 1}},
    "variants": ["vltint", "env"],
    **TINY,
}
REPORT_RULES = (
    "score_table",
    "sweep_table",
    "time_variants",
    "pack_model",
    "cost_table",
    "diagnosis_table",
    "gather_tables",
    "curves",
    "summary",
    "html_report",
    "track",
)
SOURCE = [
    "vltint",
    "workflow",
    "profiles",
    "Snakefile",
    "dvc.yaml",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitignore",
]


@cache
def _tools_without_java():
    """The workflow must need no Java."""
    folder = tempfile.TemporaryDirectory()
    for tool in ("bash", "sh", "git", "env", "uname", "which"):
        Path(folder.name, tool).symlink_to(shutil.which(tool))
    return folder


@dataclass
class Outcome:
    status: int
    output: str

    @property
    def jobs(self):
        """The finished jobs, named like train/sample/env/0."""
        return self._ending(r"\d+ s")

    @property
    def put_back(self):
        """The jobs whose kept results came back without any work."""
        return self._ending("put back as it was")

    def _ending(self, how):
        lines = re.findall(rf"^\[\d+/\d+\] (.+) \({how}\)$", self.output, re.MULTILINE)
        return {line.replace(" ", "/") for line in lines}

    @property
    def work(self):
        return work(self.jobs)


def work(jobs):
    """Without the quick jobs that only show results."""
    return {job for job in jobs if rule_of(job) not in REPORT_RULES}


def wait_for(happened, process):
    while not happened():
        assert process.poll() is None, "the run ended first"
        time.sleep(0.02)


def rule_of(job):
    return job.partition("/")[0]


def evaluation_of(row, seed=0):
    """With the check on swapped videos that all variants have but the lead, whose swapped videos are a row."""
    rows = [row] if row in ("vltint", "swapped-video") or seed else [row, f"swapped-video~{row}"]
    return {f"{step}/sample/{each}/seed{seed}" for step in ("predict", "score") for each in rows}


class Workspace:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, path):
        return self.root / path

    def copy_to(self, folder):
        return shutil.copytree(self.root, folder, symlinks=True)

    def copy_source(self):
        for name in SOURCE:
            source, target = REPOSITORY / name, self.root / name
            target.parent.mkdir(exist_ok=True)
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(source, target, follow_symlinks=False)
        self.write_params(CUT_DOWN)
        self.run("git", "init", "--quiet")
        self.commit()

    def write_params(self, params):
        (self / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
        if not (self / "Snakefile").exists():
            shutil.copy(REPOSITORY / "Snakefile", self.root)
            shutil.copytree(REPOSITORY / "profiles", self / "profiles", dirs_exist_ok=True)

    def change_params(self, **changes):
        self.write_params(merged(yaml.safe_load((self / "params.yaml").read_text()), changes))

    def append(self, path, text="\nassert __name__\n"):
        """By default a statement that runs on import, and so counts for every job that uses the module."""
        (self / path).write_text((self / path).read_text() + text)

    def text(self, path):
        return (self / path).read_text()

    def json(self, path):
        return json.loads((self / path).read_text())

    def environment(self, **variables):
        tools = _tools_without_java().name
        own_source = {"PYTHONPATH": str(self.root)} if (self / "vltint").is_dir() else {}
        dvc = {"DVC_SITE_CACHE_DIR": str(self / ".dvc/tmp/site")}
        return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{tools}"} | own_source | dvc | variables

    def run(self, *command, check=True, **environment):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert not check or done.returncode == 0, done.stdout
        return Outcome(done.returncode, done.stdout)

    def kill_when(self, happened, *command):
        with self.running(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            wait_for(happened, process)

    @contextmanager
    def running(self, *command, **options):
        """Starts a command, and on leaving kills it with all that it started."""
        with subprocess.Popen(
            command, cwd=self.root, env=self.environment(), start_new_session=True, **options
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def snakemake(self, *arguments, **options):
        return self.run("snakemake", *arguments, "--cores", "all", **options)

    def planned(self, *arguments):
        """The jobs of a dry run."""
        output = self.snakemake(*arguments, "--dry-run").output
        return set(re.findall(r"^\s+log: logs/[^/]+/(\S+)\.log$", output, re.MULTILINE))

    def log(self, job, study="sample"):
        path = self / f"logs/{study}/{job}.log"
        return path.read_text() if path.exists() else ""

    def files(self, *folders):
        """Each file's time and size, to show that nothing was written."""
        paths = [path for folder in folders or ["."] for path in (self / folder).rglob("*") if path.is_file()]
        kept = [path for path in paths if not {".snakemake", "__pycache__"} & set(path.parts)]
        return {str(path.relative_to(self.root)): (path.stat().st_mtime_ns, path.stat().st_size) for path in kept}

    def tables(self, study="sample"):
        found = self.root.glob(f"results/{study}/tables/[!.]*")
        return {path.name for path in found if path.is_file() or any(path.glob("[!.]*"))}

    def commit(self):
        self.run("git", "add", "--all")
        self.run(
            "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "-m", "state"
        )

    def mlflow_runs(self, experiment="sample/sample", search=""):
        """The current runs by name. A name that stands twice fails."""
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        from mlflow import MlflowClient

        client = MlflowClient(f"sqlite:///{self / 'mlflow.db'}")
        runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id], search)
        runs = [run for run in runs if run.data.tags.get("superseded") != "true"]
        by_name = {run.info.run_name: run for run in runs}
        assert len(by_name) == len(runs)
        return client, by_name


def built_once(tmp_path_factory, name, build):
    """A workspace that the first of the parallel workers builds, and the others wait for."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(base / f"{name}.lock"):
        workspace, log = Workspace(base / name), base / f"{name}.log"
        if not log.exists():
            log.write_text(build(workspace).output)
    workspace.first_output = log.read_text()
    return workspace
