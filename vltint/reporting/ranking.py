"""Several systems' files as one table, outside any study."""

from collections.abc import Mapping

from vltint._base.errors import listed
from vltint.config.names import CIDER
from vltint.metrics.evaluation import Evaluation
from vltint.metrics.signature import OWN_EVENTS, has_mark, without_marks
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting.legend import captioned
from vltint.reporting.table import Cell, Column, Look, Row, Table
from vltint.reporting.wording import MARKS, OWN_EVENTS_NOTE, dagger_note, metrics_note


def ranking(systems: Mapping[str, Evaluation], protocol: str, against: str | None, look: Look, decimals: int) -> Table:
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
        league = OWN_EVENTS_NOTE * has_mark(figures["signature"], OWN_EVENTS)
        cells: dict[str, Cell | None] = {
            metric: Cell(
                figures[metric],
                p=tests[metric]["p"] if metric in tests else None,
                interval=run.interval(metric) if metric in run.scores else None,
                league=league,
            )
            for metric in metrics
        }
        details = {key: figures[key] for key in ("predicted", "videos", "signature")}
        notes = [f"{figures['predicted']}/{figures['videos']} videos"] * (figures["predicted"] < figures["videos"])
        notes += filter(None, [league])
        rows.append(Row(name, cells, "given", "; ".join(notes), details))

    sentences = [
        metrics_note({name: metric.title for name, metric in metrics.items()}, protocol),
        "The intervals are from a bootstrap over videos.",
    ]
    if len(names) > 1:
        sentences.append(f"Rows are ranked by {metrics[ranked_by].title or ranked_by}.")
        sentences.append(dagger_note(against, [1], [len(first.videos)]))
    for mark, sentence in MARKS.items():
        if marked := [name for name in names if has_mark(systems[name].signature, mark)]:
            sentences.append(sentence.format(listed(marked)))
    sentences.append(f"Signature: {without_marks(first.signature).replace('|', ' ')}.")
    columns = [Column(name, "higher" if each.higher_is_better else "lower", decimals) for name, each in metrics.items()]
    table = Table("scores", f"Scores on {len(first.videos)} videos", "", columns, rows, notes=sentences, look=look)
    return captioned(table, protocol=protocol, against=against)
