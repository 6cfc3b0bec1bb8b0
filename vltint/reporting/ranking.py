"""Several systems' files as one table, outside any study."""

from collections.abc import Mapping

from vltint.metrics.evaluation import Evaluation
from vltint.metrics.scores import LOWER_IS_BETTER
from vltint.metrics.signature import OWN_EVENTS, has_mark, without_marks
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.wording import MARKS, OWN_EVENTS_NOTE, dagger_note, listed, metrics_note


def ranked(systems: Mapping[str, Evaluation]) -> list[str]:
    """By CIDEr, with the systems that were given their events first."""
    return sorted(systems, key=lambda n: (has_mark(systems[n].signature, OWN_EVENTS), -systems[n].figures["C"]))


def ranking(systems: Mapping[str, Evaluation], protocol: str, against: str | None = None) -> Table:
    names = ranked(systems)
    against, first = against or names[0], systems[names[0]]
    runs, rows = {name: systems[name].resampled() for name in names}, []
    for name in names:
        figures, run = systems[name].figures, runs[name]
        tests = paired_bootstrap([run], [runs[against]]) if name != against else {}
        cells: dict[str, Cell | None] = {
            metric: Cell(
                figures[metric],
                p=tests[metric]["p"] if metric in tests else None,
                interval=run.interval(metric) if metric in run.scores else None,
            )
            for metric in first.reductions
        }
        details = {key: figures[key] for key in ("predicted", "videos", "signature")}
        notes = [f"{figures['predicted']}/{figures['videos']} videos"] * (figures["predicted"] < figures["videos"])
        notes += [OWN_EVENTS_NOTE] * has_mark(figures["signature"], OWN_EVENTS)
        rows.append(Row(name, cells, "given", "; ".join(notes), details))

    sentences = [metrics_note(first.reductions, protocol), "In brackets, 95% bootstrap intervals over videos."]
    if len(names) > 1:
        sentences.append("Rows are ranked by CIDEr. The best is in bold and the second best underlined.")
        sentences.append(dagger_note(against, [1], [len(first.videos)]))
    for mark, sentence in MARKS.items():
        if marked := [name for name in names if has_mark(systems[name].signature, mark)]:
            sentences.append(sentence.format(listed(marked)))
    sentences.append(f"Signature: {without_marks(first.signature).replace('|', ' ')}.")
    columns = [Column(metric, "lower" if metric in LOWER_IS_BETTER else "higher") for metric in first.reductions]
    return Table("scores", f"Scores on {len(first.videos)} videos", " ".join(sentences), columns, rows)
