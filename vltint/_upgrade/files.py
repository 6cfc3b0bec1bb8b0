"""The workspace's own files, and the names by which its results know files of the user's."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.files import read_record, write_bytes, write_record
from vltint._base.layout import revisions_file
from vltint._study.study import Study
from vltint._upgrade import stamps
from vltint._upgrade.step import Step
from vltint._workflow import digests, kept
from vltint._workflow.identities import aliases_file
from vltint._workflow.workspace import add_workflow_files
from vltint.config.shipped import SHIPPED
from vltint.features.identity import local_files

_DVC_FILE = Path("dvc.yaml")
_RELEASED_DVC_FILES = ("aad5f04fbbca37fb2b39", "d240703414732f9d4a36")  # of versions 0.1 and 0.2, unedited


def workflow_files(needs_snakefile: bool) -> Iterator[Step]:
    """A file that the user has edited stays as it is."""
    if _DVC_FILE.exists() and fingerprints.of_bytes(_DVC_FILE.read_bytes().replace(b"\r", b"")) in _RELEASED_DVC_FILES:
        yield Step(
            f"Replace {_DVC_FILE} by today's.", partial(write_bytes, _DVC_FILE, (SHIPPED / _DVC_FILE).read_bytes())
        )
    if needs_snakefile:
        yield Step("Add the Snakefile, its profiles and DVC's files.", partial(add_workflow_files, Path()))


def aliases_of(study: str) -> dict[str, Any]:
    """Besides `files`, it lists the data sets whose videos have been `checked` for version 0.1's faults."""
    path = aliases_file(study)
    return read_record(path, "data") if path.exists() else {"files": {}, "checked": []}


def add_aliases(study: str, names: Mapping[str, str], checked: str | None = None) -> None:
    before = aliases_of(study)
    after = {"files": dict(names) | before["files"], "checked": sorted({*before["checked"], *filter(None, [checked])})}
    if after != before:
        write_record(aliases_file(study), "data", after)
        kept.keep(aliases_file(study))


def by_samples(*files: Path) -> dict[str, str]:
    """Earlier releases knew a large file by a hash of samples. It keeps that name until any byte of it changes."""
    hashes = {whole: fingerprints.of_samples(file) for file in files if (whole := digests.of_file(file))}
    return {whole: sampled for whole, sampled in hashes.items() if not whole.startswith(sampled)}


def name_networks(study: Study) -> Iterator[Step]:
    if not stamps.has_no_stamp(Path("data", study.name)):
        return
    if weights := local_files(study.extractors):
        yield Step("Hash the extractors' local weights whole.", lambda: add_aliases(study.name, by_samples(*weights)))
    if not revisions_file(study.name).exists() and (revisions := _cached_revisions(study)):
        description = f"Record the revisions of {', '.join(revisions)} that this machine has used."
        yield Step(description, partial(write_record, revisions_file(study.name), "data", {"revisions": revisions}))


def _cached_revisions(study: Study) -> dict[str, str]:
    from huggingface_hub import try_to_load_from_cache  # slow to import

    revisions = {}
    for network in (each for each in study.extractors.networks.values() if not each.folder):
        name = network.name.removeprefix("hf-hub:")
        repository = f"timm/{name}" if network.library == "timm" and "/" not in name else name
        for file in ("config.json", "open_clip_config.json", "model.safetensors"):
            if isinstance(cached := try_to_load_from_cache(repository, file), str):
                revisions[repository] = Path(cached).parent.name
    return revisions
