"""Scoring and comparing predictions files."""

import json
import logging
import os
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vltint._errors import InputError, a_few, suggest
from vltint._userfiles import read_json
from vltint.data.annotations import annotations_from, read_annotations, references_of
from vltint.data.events import Event
from vltint.data.fields import match_ids
from vltint.data.predictions import predictions_from
from vltint.data.splits import References
from vltint.metrics.meteor import NO_JAVA, Meteor
from vltint.metrics.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from vltint.metrics.scores import Statistics, measure, percent
from vltint.metrics.significance import RESAMPLES, paired_bootstrap

logger = logging.getLogger(__name__)

File = str | os.PathLike[str] | Mapping[Any, Any]  # a path, or what a JSON file would hold
# Raise this whenever a change to the package can change a score.
_SCORER_VERSION = 1


def score(predictions: File, references: File | Sequence[File], *, protocol: str = DEFAULT_PROTOCOL) -> dict[str, Any]:
    """Scores predictions, in percent. In place of a file, give the dict that it would hold.

    Keys: `B@4`, `M` (None without Java), `C`, `R`, `R@4`, `Div@2`, `predicted`, `videos` and `signature`.
    """
    truth, (statistics,) = _measure_files([predictions], references, protocol)
    return describe(statistics, truth, protocol)


def compare(
    a: File,
    b: File,
    references: File | Sequence[File],
    *,
    protocol: str = DEFAULT_PROTOCOL,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Any]:
    """A paired bootstrap over videos. Per metric: `difference` (a minus b), its 95% `low` and `high`, and `p`."""
    if not 100 <= resamples <= 1_000_000 or seed < 0:
        raise InputError("Give from 100 to 1,000,000 resamples, and a seed of 0 or more.")
    _, (first, second) = _measure_files([a, b], references, protocol)
    return paired_bootstrap([first], [second], resamples, seed)


def describe(statistics: Statistics, references: References, protocol: str) -> dict[str, Any]:
    files, videos = max(map(len, references.paragraphs.values())), len(references.paragraphs)
    signature = {
        "protocol": protocol,
        "refs": f"{files}x{videos}@{references.fingerprint}",
        "pycocoevalcap": version("pycocoevalcap"),
        "meteor": "1.5" if "M" in statistics else "none",
        "scorer": _SCORER_VERSION,
    }
    return {
        **percent(statistics),
        "predicted": int(statistics["R@4"][:, 1].sum()),
        "videos": videos,
        "signature": "|".join(f"{key}:{value}" for key, value in signature.items()),
    }


def align(path: Path, predictions: dict[str, list[str]], references: References) -> dict[str, list[str]]:
    """The predictions under the references' spelling of the ids."""
    pairs = match_ids(references.paragraphs, predictions)
    if not pairs:
        raise InputError(
            f"{path} has no video in common with the references. It has {a_few(list(predictions))}; "
            f"they have {a_few(list(references.paragraphs)) or 'no sentences'}. Is it the right split?"
        )
    return {name: predictions[spelling] for name, spelling in pairs.items()}


def warn_of_oddities(
    path: Path, given: int, aligned: dict[str, list[str]], references: References, protocol: str
) -> None:
    videos = len(references.paragraphs)
    if len(aligned) < videos:
        logger.warning("%s covers %d of %d videos. The rest count as empty paragraphs.", path, len(aligned), videos)
    if len(aligned) < given:
        logger.warning(
            "%s: %d of its videos are not in the references, and are not scored.", path, given - len(aligned)
        )
    if videos == 1:
        logger.warning("With one video CIDEr means nothing: it weighs words by how few videos' references hold them.")
    sentences = [sentence for paragraph in aligned.values() for sentence in paragraph]
    attached = sum(bool(re.search(r"[^\s.]\.$", sentence)) for sentence in sentences)
    if protocol == "vltint" and attached > 0.05 * len(sentences):
        logger.warning(
            "%s: %d sentences end like 'runs.', where the vltint protocol expects 'runs .'. They will score "
            "too low. Tokenise them, or use the mart protocol.",
            path,
            attached,
        )


def _predictions(file: File) -> tuple[Path, dict[str, list[str]]]:
    path = Path("the dict of predictions" if isinstance(file, Mapping) else file)
    return path, predictions_from(_as_json(file) if isinstance(file, Mapping) else read_json(path), path)


def _as_json(given: Mapping[Any, Any]) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, Event):
            return {"sentence": value.sentence, "timestamp": [value.start, value.end]}
        return dict(value) if isinstance(value, Mapping) else value.tolist()  # of NumPy or torch

    try:
        return json.loads(json.dumps(given, default=plain))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"A dict to score may hold only texts, numbers, lists, dicts and Events: {error}.") from error


def _measure_files(
    files: Sequence[File], references: File | Sequence[File], protocol: str
) -> tuple[References, list[Statistics]]:
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol '{protocol}'. {suggest(protocol, PROTOCOLS)}")
    reference_files = [references] if isinstance(references, str | os.PathLike | Mapping) else references
    if not reference_files:
        raise InputError("Give at least one references file.")
    systems = [_predictions(file) for file in files]
    ids = {name for _, given in systems for name in given}
    truth = references_of(
        annotations_from(_as_json(file), Path("the dict of references"), ids)
        if isinstance(file, Mapping)
        else read_annotations(Path(file), holding=ids)
        for file in reference_files
    )
    aligned = [align(path, given, truth) for path, given in systems]
    for (path, given), predictions in zip(systems, aligned, strict=True):
        warn_of_oddities(path, len(given), predictions, truth, protocol)
    with Meteor() as meteor:
        if not meteor.available:
            logger.warning(NO_JAVA)
        return truth, [measure(predictions, truth, protocol, meteor) for predictions in aligned]
