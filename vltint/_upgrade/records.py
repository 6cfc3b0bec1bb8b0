"""Snakemake's records of an earlier release, as this release would have written them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint._base.layout import ModelPaths
from vltint._base.records import BY_ACCEPT, records_in
from vltint._study.study import Study
from vltint._upgrade.code import as_released, carried_over, earlier_params, is_unchanged_since
from vltint._upgrade.releases import releases
from vltint._upgrade.step import Step
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.modules import is_ours
from vltint._workflow.code.param import code_param, named_in
from vltint._workflow.params import addresses
from vltint._workflow.steps import REPORTS, step_of
from vltint.features.class_names import IMPORTER_CLASS, extractors_class_name


def carry_over(study: Study) -> Iterator[Step]:
    before, accepted, changed, counts = AcceptedCode(study.name), AcceptedCode(study.name), {}, Counter[str]()
    for path in records_in(Path("raw"), Path("data", study.name), Path("results", study.name)):
        record = read_record(path, "provenance")
        if (new := _carried_over(record, before, accepted)) != record:
            changed[path] = new
        if path.name == ModelPaths(Path()).card.name:
            counts["kept" if all(map(_is_current, new["params"])) else "stale"] += 1
    _accept_released_features(study, accepted)

    def write() -> None:
        accepted.save()  # first, since a rewritten record no longer says which code its features name
        for path, record in changed.items():
            write_record(path, "provenance", record)

    yield Step("Keep the results that a release made with your modules as they are now." + outcome(counts), write)


def outcome(counts: Counter[str]) -> str:
    """The sentences that say how many models are `kept`, and how many are `stale`."""
    stale = (
        f" Models that other code made, which will be trained again: {counts['stale']}. "
        "If that code gives the same results as today's, run 'vltint accept' first."
    )
    return (f" Models kept: {counts['kept']}." if counts.total() else "") + (stale if counts["stale"] else "")


def _is_current(param: str) -> bool:
    try:
        return not (named := named_in(param)) or param == code_param(*named)
    except InputError:  # a module of the user's is gone
        return False


def _carried_over(record: dict[str, Any], before: AcceptedCode, accepted: AcceptedCode) -> dict[str, Any]:
    new: dict[str, Any] = {"versions": {"vltint": "0.2.0"}} | record | {"shellcmd": None, "params": []}
    is_of_0_2 = "versions" not in record
    for param in record["params"]:
        # Reports are written anew in seconds, with whatever this release has to say in them.
        today, is_vouched = (
            (param, False) if step_of(record["rule"]) in REPORTS else carried_over(param, before, is_of_0_2)
        )
        accepted.add(today, param)
        new["params"].append(_without_addresses(today) if is_of_0_2 else today)
        new |= {"vouched": BY_ACCEPT} if is_vouched else {}
    return new | {"params": sorted(new["params"])}


def _without_addresses(param: str) -> str:
    """Version 0.2 recorded the addresses of a download that has no checksum."""
    name, _, value = param.partition("=")
    return f'{name}="{addresses(json.loads(value))}"' if re.match(r'\["\w+://', value) else param


def _accept_released_features(study: Study, accepted: AcceptedCode) -> None:
    """Each feature file names the code that made it, also where its shard never finished and so has no record."""
    for name in {
        IMPORTER_CLASS if each.features else extractors_class_name(study.extractors) for each in study.datasets.values()
    }:
        of_0_1 = releases()["0.1.0"]["jobs"] if is_unchanged_since("0.1.0", "extract") and is_ours(name) else []
        with suppress(InputError):  # planning reports a module that is gone
            accepted.add(as_released("extract", name), *earlier_params("extract", name), *of_0_1)
