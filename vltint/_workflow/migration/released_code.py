"""Version 0.1's code gives the results that today's gives, so what it made counts as made by today's."""

import logging
from collections.abc import Iterator
from pathlib import Path

from vltint._files import read_record
from vltint._layout import ResultPaths
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code import PACKAGE, code_param, source_files
from vltint._workflow.migration.receipts import RECEIPT, all_receipts, report_receipts
from vltint.config.decoders import DECODERS
from vltint.config.study import SWAPPED, Study
from vltint.features.presets import PIXELS_CLASS, PRETRAINED_CLASS

logger = logging.getLogger(__name__)

_RELEASE = "0.1"
# Its hashes of each job's source text, with each built-in extractor set and decoder.
_HASHES = """
    5f8cefb6818665cb6460 4d441a28f62213c81ae1 07d48c9d7dabc9fff8bf 147d18020fcb08665712 fa451b45da387076c898
    48d3a502936877652f05 e1d4da5c54899a7e988c 73e9acb2cd0a8c276505 31734d26dfedb69a85d0 24dc52dcf5c911a4f66f
    66ff8d1b2b0bc870404d 4d578d2f2f7455e506c6 47a2290d852696f26c20 b0450857d76dd1b99bfc 8c20c4b13b92fa954617
    e9050dbd75fbff444461 0e4d4aa142896d334e3b edfdd16bf4922d2a0b52 32b995ab3e7545e3b8a7 c103344c0ee17959c44f
    e834ac4df5ef84abd244 61625bc9a45c565ee001 687f3b5d92b6912793cd e6419fad329265780473 99c5a44606ca50d2043e
    88c8abc5067072b6c9c8 4a597391eabac299823e 9b066c939a5a994bb33e 29236087cb18d7919df4 e21ed190af00d798930c
    2056eaee33ccfbcc4725 4aa03342491d11201dad e69cf2c88988788ae2d7
"""
_DECODING_STEPS = ("train", "predict", "inspect_attention")


def inherit_released_code(accepted: AcceptedCode, study: Study) -> None:
    """Once per study, so that later edits to the code count as changes."""
    if _RELEASE in accepted.earlier or not all_receipts(study.name):
        return
    accepted.add(_RELEASE, *_HASHES.split())
    for step in _same_as_released():
        accepted.add(code_param(*step), _RELEASE)
    for name, decoder in _own_decoders(study).items():
        # A receipt has one hash for the user's code and version 0.1's together, so only file times can tell.
        own = [path for path in source_files("train", decoder).values() if not path.is_relative_to(PACKAGE)]
        edited = max((path.stat().st_mtime for path in own), default=0)
        receipts = list(ResultPaths(study.name).models.glob(f"*/{name}/*/{RECEIPT}"))
        if all(edited <= receipt.stat().st_mtime for receipt in receipts):
            _accept_decoder(accepted, study, name)
        else:
            logger.warning(
                "The code of %s is newer than the models of %s, which thus count as stale. "
                "If it has not changed since they were trained, run 'vltint accept' first.",
                *(decoder, name),
            )


def accept_receipts(accepted: AcceptedCode, study: Study) -> int:
    """For `vltint accept`. Returns how many receipts named other code than version 0.1's."""
    inherit_released_code(accepted, study)
    known = accepted.equal_to(_RELEASE)
    unread = {*report_receipts(ResultPaths(study.name)), *Path("raw").glob("*/.receipts/fetch_annotations.json")}
    codes = [read_record(path, "receipt")["code"] for path in all_receipts(study.name) if path not in unread]
    other = [code for code in codes if code not in known]
    if other:
        accepted.add(_RELEASE, *other)
        for step in _same_as_released():
            accepted.add(code_param(*step), _RELEASE)
        for name in _own_decoders(study):
            _accept_decoder(accepted, study, name)
    return len(other)


def _same_as_released() -> Iterator[tuple[str, ...]]:
    steps = "draw_sample fetch_videos read_annotations list_videos extract index_features pick_frames score_system"
    yield from ((step,) for step in steps.split())
    for step in ("extract", "embed_text"):
        yield from ((step, name) for name in (PRETRAINED_CLASS, PIXELS_CLASS))
    yield from ((step, decoder) for step in _DECODING_STEPS for decoder in DECODERS.values())


def _own_decoders(study: Study) -> dict[str, str]:
    return {name: v.model.decoder for name, v in study.variants.items() if v.model.decoder not in DECODERS}


def _accept_decoder(accepted: AcceptedCode, study: Study, name: str) -> None:
    root = ResultPaths(study.name).root
    patterns = [f"*/*/{name}/*/{RECEIPT}"]
    if name == study.lead:
        patterns += [f"*/*/{SWAPPED}/*/{RECEIPT}", f"*/*/.attention{RECEIPT}"]
    codes = {read_record(path, "receipt")["code"] for pattern in patterns for path in root.glob(pattern)}
    for step in _DECODING_STEPS:
        accepted.add(code_param(step, study.variants[name].model.decoder), *codes)
