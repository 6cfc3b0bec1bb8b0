"""Several systems' files as one table, outside any study."""

from collections.abc import Mapping

from vltint._base.errors import listed
from vltint.config.names import CIDER
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.signature import OWN_EVENTS, has_mark, without_marks
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.wording import BOLD_NOTE, MARKS, OWN_EVENTS_NOTE, dagger_note, metrics_note


def ranking(systems: Mapping[str, Evaluation], protocol: str, against: str | None = None) -> Table:
    """The rows are in order of CIDEr, or else of the first metric. Those that were given their events come first."""
    metrics = next(iter(systems.values())).metrics
    ranked_by = CIDER if CIDER in metrics else next(iter(metrics))
    sign = -1 if metrics[ranked_by].higher_is_better else 1
    names = sorted(
        systems, key=lambda n: (has_mark(systems[n].signature, OWN_EVENTS), sign * systems[n].figures[ranked_by])
    )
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
            for metric in metrics
        }
        details = {key: figures[key] for key in ("predicted", "videos", "signature")}
        notes = [f"{figures['predicted']}/{figures['videos']} videos"] * (figures["predicted"] < figures["videos"])
        notes += [OWN_EVENTS_NOTE] * has_mark(figures["signature"], OWN_EVENTS)
        rows.append(Row(name, cells, "given", "; ".join(notes), details))

    sentences = [
        metrics_note({name: metric.title for name, metric in metrics.items()}, protocol),
        "In brackets, 95% bootstrap intervals over videos.",
    ]
    if len(names) > 1:
        sentences.append(f"Rows are ranked by {metrics[ranked_by].title or ranked_by}. {BOLD_NOTE}")
        sentences.append(dagger_note(against, [1], [len(first.videos)]))
    for mark, sentence in MARKS.items():
        if marked := [name for name in names if has_mark(systems[name].signature, mark)]:
            sentences.append(sentence.format(listed(marked)))
    sentences.append(f"Signature: {without_marks(first.signature).replace('|', ' ')}.")
    columns = [Column(name, "higher" if metric.higher_is_better else "lower") for name, metric in metrics.items()]
    return Table("scores", f"Scores on {len(first.videos)} videos", " ".join(sentences), columns, rows)
