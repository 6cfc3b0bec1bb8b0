"""Scoring and comparing predictions files."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint.data.annotations import Annotations, events_as_listed, read_references, references_of
from vltint.data.choice import REFERENCE_OPTION, Choice
from vltint.data.events import Event
from vltint.data.fields import match_ids
from vltint.data.predictions import Predictions, load_predictions, predictions_from
from vltint.data.units import require_predicted_seconds
from vltint.metrics.base import Metric
from vltint.metrics.comparison import Comparison
from vltint.metrics.dense.conventions import Conventions
from vltint.metrics.dense.score import dense_metrics, evaluate_dense
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.fairness import align, require_readable
from vltint.metrics.paragraphs import evaluate_paragraphs
from vltint.metrics.protocols import PROTOCOLS
from vltint.metrics.registry import BUILT_IN, chosen
from vltint.metrics.significance import RESAMPLES

File = str | os.PathLike[str] | Mapping[Any, Any]  # a path, or what a JSON file would hold
DEFAULT_PROTOCOLS = {"paragraph": "mart", "dense": "activitynet"}  # by task


def score(
    predictions: File | Sequence[Mapping[str, Any]],
    references: File | Sequence[File],
    *,
    protocol: str | None = None,
    task: str = "paragraph",
    conventions: Mapping[str, Any] | None = None,
    metrics: Sequence[str | Metric] | None = None,
    fields: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, Any] | None = None,
    reference_fields: Mapping[str, str | Sequence[str]] | None = None,
    reference_where: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Scores predictions, in percent. In place of a file, give the dict that it would hold.

    Keys: `B@4`, `M`, `C`, `R`, `R@4` and `Div@2`, or for the dense task `M`, `C`, `B@4`, `precision`, `recall`, `F1`
    and `SODA_c`. Then `predicted`, `videos` and `signature`.
    `metrics` chooses others: each is such a key, a `Metric`, or its `module:Class`. Raises InputError for a wrong file.
    For a file with several readings, `fields` names those that hold the `id`, the `text` and the `times` (or `start`
    and `end`), and `where` gives the values of the records that count, as in {"task": "captioning"}.
    """
    choices = Choice.of(fields, where), Choice.of(reference_fields, reference_where, REFERENCE_OPTION)
    return evaluate([predictions], references, protocol, task, conventions, metrics, choices)[0].figures


def compare(
    a: File | Sequence[Mapping[str, Any]],
    b: File | Sequence[Mapping[str, Any]],
    references: File | Sequence[File],
    *,
    protocol: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    task: str = "paragraph",
    conventions: Mapping[str, Any] | None = None,
    metrics: Sequence[str | Metric] | None = None,
    fields: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, Any] | None = None,
    reference_fields: Mapping[str, str | Sequence[str]] | None = None,
    reference_where: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Tests two systems' predictions against each other, by a paired bootstrap over videos. It takes `score`'s options.

    Returns for each metric the `difference` (a minus b), its 95% `low` and `high`, and `p`.
    `wins`, `losses` and `ties` count the videos on which a is the better, the worse, or neither.
    Where a system describes events of its own, `own_events` lists "a", "b" or both.
    """
    choices = Choice.of(fields, where), Choice.of(reference_fields, reference_where, REFERENCE_OPTION)
    return Comparison(*evaluate([a, b], references, protocol, task, conventions, metrics, choices)).tests(
        resamples, seed
    )


def evaluate(
    files: Sequence[File | Sequence[Mapping[str, Any]]],
    references: File | Sequence[File],
    protocol: str | None,
    task: str,
    conventions: Mapping[str, Any] | None,
    wanted: Sequence[str | Metric] | None,
    choices: tuple[Choice, Choice] | None = None,
    tokenises: bool = False,
) -> list[Evaluation]:
    """`choices` has one for the predictions and one for the references."""
    if task not in DEFAULT_PROTOCOLS:
        raise InputError(f"Unknown task '{task}'. {suggest(task, DEFAULT_PROTOCOLS)}")
    protocol = DEFAULT_PROTOCOLS[task] if protocol is None else protocol
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol '{protocol}'. {suggest(protocol, PROTOCOLS)}")
    if conventions and task != "dense":
        raise InputError("Conventions belong to the dense task. Add --task dense.")
    followed = Conventions.of(conventions or {})
    known = dense_metrics(followed) if task == "dense" else BUILT_IN
    metrics = known if wanted is None else chosen([wanted] if isinstance(wanted, str) else wanted, known)
    if task == "dense" and (others := [name for name in metrics if metrics[name] is not known.get(name)]):
        raise InputError(f"The metric '{others[0]}' scores paragraphs, so the dense task cannot use it.")
    of_systems, of_references = choices or (Choice(), Choice())
    systems = [_predictions(file, of_systems) for file in files]
    of_systems.require_used(" or ".join(str(system.path) for system in systems))
    ids = {name for system in systems for name in system.videos}
    read = _references(references, ids, of_references)
    of_references.require_used(" or ".join(str(path) for path, _ in read))
    truth = references_of(file for _, file in read)
    require_readable(truth, protocol, ", ".join(str(path) for path, _ in read), "add --protocol {}")
    annotated = [
        {name: listed[spelling] for name, spelling in match_ids(truth.paragraphs, listed).items()}
        for _, file in read
        for listed in events_as_listed(file)
    ]
    if task == "paragraph":
        return [
            evaluate_paragraphs(system, truth, annotated, [protocol], metrics, tokenises)[protocol]
            for system in systems
        ]
    for path, file in read:
        for name in (name for name, video in file.videos.items() if file.paragraphs[name] and not video.events):
            raise InputError(f"{path}, video {name}: the dense task needs events with times, and this is a paragraph.")
    lengths = {name: video.length for _, file in reversed(read) for name, video in file.videos.items()}
    for system in systems if followed.unit == "checked" else ():
        require_predicted_seconds(align(system, truth), lengths)
    return [evaluate_dense(system, truth, annotated, protocol, followed, metrics) for system in systems]


def _predictions(file: File | Sequence[Mapping[str, Any]], choice: Choice) -> Predictions:
    if isinstance(file, str | os.PathLike):
        return load_predictions(Path(file), choice)
    return predictions_from(_as_json(file), Path("the dict of predictions"), choice)


def _references(given: File | Sequence[File], ids: set[str], choice: Choice) -> list[tuple[Path, Annotations]]:
    files, unnamed = (
        [given] if isinstance(given, str | os.PathLike | Mapping) else given,
        Path("the dict of references"),
    )
    if not files:
        raise InputError("Give at least one references file.")
    return [
        (unnamed, read_references(unnamed, ids, choice, _as_json(file)))
        if isinstance(file, Mapping)
        else (Path(file), read_references(Path(file), ids, choice))
        for file in files
    ]


def _as_json(given: Any) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, Event):
            return {"sentence": value.sentence, "timestamp": [value.start, value.end]}
        return dict(value) if isinstance(value, Mapping) else value.tolist()  # of NumPy or torch

    try:
        return json.loads(json.dumps(given, default=plain))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"A dict to score may hold only texts, numbers, lists, dicts and Events: {error}.") from error
