"""Settings and files as the rules' params.

Each is a `name=value` string. Snakemake compares params as a set, in which bare values could swap unnoticed.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from vltint._base import fingerprints
from vltint._base.errors import InputError
from vltint._base.files import read_record
from vltint._base.records import record_of
from vltint._base.secrets import name_of_address
from vltint._workflow import digests
from vltint._workflow.locations import Source
from vltint.config.base import Settings


def named(**values: Any) -> list[str]:
    """Of a section, only what differs from the defaults, so that a later release can add a setting."""
    params = []
    for name, value in values.items():
        if isinstance(value, Settings):
            params += named(
                **{f"{name}.{k}": v for k, v in value.model_dump(mode="json", exclude_defaults=True).items()}
            )
        else:
            params.append(f"{name}={json.dumps(value, sort_keys=True)}")
    return params


def contents(source: Source) -> str | None:
    """A file or folder that DVC does not carry. Where it is absent, its copy or its reader's record stands in."""
    name = param_name(source)
    if source.is_present:
        return name + source.digest
    if source.stand_in:
        return name + read_record(source.stand_in, "copy")["digest"]
    return next((param for param in record_of(source.witness).get("params", ()) if param.startswith(name)), None)


def param_name(source: Source) -> str:
    return f"{source.path}{'/*' + source.suffixes[0] if len(source.suffixes) == 1 else ''}="


def addresses(urls: Iterable[str]) -> str:
    """As a hash, since DVC shares the records and an address may hold a token."""
    return fingerprints.of_value([name_of_address(url) for url in urls])


def event_times(split: Path) -> str:
    """All that captioning reads of a split. As an input, the file would tie the predictions to the references."""
    return f"events.{split.stem}={_of_events(split, digests.of_file(split))}"


@cache
def _of_events(split: Path, content: str | None) -> str | None:
    try:
        videos = read_record(split, "data")["videos"]
    except InputError:  # index_features is about to write it, and Snakemake then asks again
        return None
    return fingerprints.of_value({name: [v["duration"], [e[:2] for e in v["events"]]] for name, v in videos.items()})


def indexed(index: Path, *entries: tuple[str, ...]) -> list[str]:
    """Entries of a data set's index. As an input, the whole file would tie training to the test videos."""
    try:
        content = read_record(index, "data")
    except InputError:  # index_features is about to write it, and Snakemake then asks again
        content = {}
    params = []
    for entry in entries:
        value: Any = content
        for step in entry:
            value = (value or {}).get(step)
        params.append(f"{'.'.join(entry)}={fingerprints.of_value(value)}")
    return params
