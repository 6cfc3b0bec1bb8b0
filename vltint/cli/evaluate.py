"""The commands that score."""

import json
import os
import textwrap
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vltint._base.errors import InputError, suggest
from vltint._base.printable import printable

if TYPE_CHECKING:
    from vltint.metrics.evaluation import Evaluation


def score(options: Namespace) -> None:
    names = options.names or _names(options.predictions)
    if not len(options.predictions) == len(names) == len(set(names)):
        raise InputError(f"--names: give {len(options.predictions)} different names, one for each file.")
    if options.against and options.against not in names:
        raise InputError(f"--against: no system is named '{options.against}'. {suggest(options.against, names)}")
    taken = [*options.predictions, *options.references]
    _check_output("--table", options.table, (".tex", ".md", ".csv"), taken)
    _check_output("--table", _notes_file(options.table), (".tex",), taken)
    _check_output("--per-video", options.per_video, (".csv", ".json"), [*taken, *filter(None, [options.table])])
    is_table = bool(options.table) or len(names) > 1
    systems = dict(zip(names, _evaluate(options.predictions, options, is_table), strict=True))

    if options.per_video:
        rows = [{"system": name, **row} for name, each in systems.items() for row in each.per_video()]
        _write_per_video(options.per_video, rows)
    if is_table:
        _rank(options, systems)
    if options.json:
        figures = {name: each.figures for name, each in systems.items()}
        print(json.dumps(figures if len(names) > 1 else figures[names[0]], indent=1))
    elif len(names) == 1:
        scores = systems[names[0]].figures
        for metric in systems[names[0]].metrics:
            print(f"{metric:9} {scores[metric]:.2f}")
        print(f"{'coverage':10}{scores['predicted']} of {scores['videos']} videos")
        print(f"{'signature':10}{scores['signature']}")


def _names(files: list[Path]) -> list[str]:
    """The shortest of these that tells the files apart: their names, their paths, or those with their endings."""
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    root = os.path.commonpath([path.parent for path in paths])
    below = [path.relative_to(root) for path in paths]
    for names in (
        [p.stem for p in below],
        [p.with_suffix("").as_posix() for p in below],
        [p.as_posix() for p in below],
    ):
        if len(set(names)) == len(names):
            return [os.fsencode(name).decode(errors="replace") for name in names]
    raise InputError(f"{next(f for f, p in zip(files, paths, strict=True) if paths.count(p) > 1)} is given twice.")


def _check_output(option: str, path: Path | None, suffixes: Collection[str], taken: list[Path]) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"{option}: the ending of {path} chooses its format. Use one of {', '.join(suffixes)}.")
    if path and path.resolve() in {file.resolve() for file in taken}:
        raise InputError(f"{option} would overwrite {path}, which this command also uses. Choose another name.")


def _evaluate(files: list[Path], options: Namespace, tokenises: bool = False) -> list["Evaluation"]:
    from vltint.data.choice import REFERENCE_OPTION, Choice
    from vltint.metrics.scoring import evaluate

    def choice(option: str, fields: list[str], where: list[str]) -> Choice:
        names = dict[str, list[str]]()
        for role, name in _pairs(f"{option}field", fields, "text=pred"):
            names.setdefault(role, []).append(name)
        return Choice.of(names, dict(_pairs(f"{option}where", where, "task=captioning")), option)

    choices = (
        choice("--", options.field, options.where),
        choice(REFERENCE_OPTION, options.reference_field, options.reference_where),
    )
    conventions = dict(_pairs("--convention", options.convention, "missing=skip"))
    return evaluate(
        files, options.references, options.protocol, options.task, conventions, _metrics(options), choices, tokenises
    )


def _pairs(option: str, given: list[str], example: str) -> list[tuple[str, str]]:
    for each in (each for each in given if "=" not in each):
        raise InputError(f"{option} takes KEY=VALUE, such as {example}; got '{each}'.")
    return [each.partition("=")[::2] for each in given]


def _metrics(options: Namespace) -> list[str] | None:
    listed = options.metrics and [name.strip() for each in options.metrics for name in each.split(",")]
    return listed and [name for name in listed if name]


def _notes_file(table: Path | None) -> Path | None:
    return table.with_suffix(".notes.tex") if table and table.suffix.lower() == ".tex" else None


def _write_per_video(path: Path, rows: list[dict[str, Any]]) -> None:
    from vltint._base.files import write_json, write_text
    from vltint.reporting.formats import records_as_csv

    if path.suffix.lower() == ".json":
        write_json(path, rows)
    else:
        write_text(path, records_as_csv(rows, list(rows[0])))


def _rank(options: Namespace, systems: dict[str, "Evaluation"]) -> None:
    from vltint._base.files import write_text
    from vltint.metrics.scoring import DEFAULT_PROTOCOLS
    from vltint.reporting.formats import FORMATS, markdown
    from vltint.reporting.ranking import ranking
    from vltint.reporting.table import Look

    protocol, look = options.protocol or DEFAULT_PROTOCOLS[options.task], Look(options.width, options.intervals)
    table = ranking(systems, protocol, options.against, look, options.decimals)
    if options.table:
        write_text(options.table, FORMATS[options.table.suffix.lower().lstrip(".")](table))
    if notes := _notes_file(options.table):
        write_text(notes, FORMATS["notes"](table))
    if len(systems) > 1 and not options.json:
        print(markdown(table), end="")


def compare(options: Namespace) -> None:
    from vltint.metrics.comparison import Comparison
    from vltint.metrics.scoring import DEFAULT_PROTOCOLS
    from vltint.metrics.significance import SIGNIFICANCE

    files = [options.a, options.b]
    _check_output("--per-video", options.per_video, (".csv", ".json"), [*files, *options.references])
    comparison = Comparison(*_evaluate(files, options))
    results = comparison.tests(options.resamples, options.seed)
    if options.per_video:
        _write_per_video(options.per_video, comparison.per_video)
    if options.json:
        print(json.dumps(results, indent=1))
        return
    width = max(map(len, results)) + 1
    print(f"{'':{width}}{'A - B':>8}  {'95% interval':^18}  {'p':>6}  {'A wins':>7}{'B wins':>7}{'ties':>7}")
    for metric, result in results.items():
        if result is None:
            print(f"{metric:{width}}{'missing':>8}")
            continue
        verdict = "significant" if result["p"] < SIGNIFICANCE else "not significant"
        interval = f"[{result['low']:+7.2f}, {result['high']:+7.2f}]"
        counts = "".join(f"{result[key]:7}" for key in ("wins", "losses", "ties"))
        print(f"{metric:{width}}{result['difference']:+8.2f}  {interval}  {result['p']:6.3f}  {counts}  {verdict}")
    protocol = options.protocol or DEFAULT_PROTOCOLS[options.task]
    print(f"Protocol {protocol}; {options.resamples} resamples of the videos, seed {options.seed}.")
    if own := next((result.get("own_events") for result in results.values() if result), None):
        print(f"On its own events, not the annotated ones: {', '.join(own).upper()}.")
    for side, video, margin in comparison.widest(options.show):
        print()
        print(_wrapped(f"{video}: {side} is better by {margin:.2f} in {comparison.deciding_metric}", ""))
        for label, paragraph in comparison.paragraphs(video):
            print(_wrapped(paragraph or "(nothing)", f"  {label + ':':11}"))


def _wrapped(text: str, label: str) -> str:
    return textwrap.fill(printable(text), 110, initial_indent=label, subsequent_indent=" " * len(label))
