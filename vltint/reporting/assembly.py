"""From a table's declaration and the scores of its splits to the table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vltint._base.errors import InputError, listed, suggest
from vltint.config.data import PublishedRow
from vltint.config.names import SPEECH
from vltint.config.tables import Printed, TableSettings
from vltint.metrics.signature import OWN_EVENTS
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting import published, table_notes
from vltint.reporting.layout import Line
from vltint.reporting.measured import Block, MetricNotes, Result, metric_notes
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.wording import OWN_EVENTS_NOTE, metrics_note


def _is_fixed(result: Result, metric: str) -> bool:
    return metric == "R@4" and result.notes.blocks_ngrams


@dataclass(frozen=True)
class Assembly:
    settings: TableSettings
    blocks: Sequence[Block]
    protocol: str
    lines: Sequence[Line]
    lead: str
    names: Mapping[str, Printed]  # for published rows
    elsewhere: Collection[str] = ()  # the rows that ablation tables show

    def table(self, name: str) -> Table:
        scored, quoted = [self._row(line) for line in self._shown], self._published()
        first = self.settings.caption or f"{self.settings.title or 'Results'} on {table_notes.places(self.blocks)}"
        against = self._against and next(
            (row.title for row in scored if row.name == self._against), self._results(self._against)[0].notes.title
        )
        measures = metrics_note({name: metric.title for name, metric in self._metrics.items()}, self.protocol)
        notes = table_notes.notes(self.settings, self.blocks, measures, scored, quoted, against)
        columns = [
            Column(
                self._column(block, name), "higher" if metric.higher_is_better else "lower", group=self._group(block)
            )
            for block in self.blocks
            for name, metric in self._metrics.items()
        ]
        label = self.settings.label or ""
        # Tables from one declaration differ by the end of their names.
        return Table(
            name, first, notes, columns, scored + quoted, label=label and label + name.removeprefix(name.split(".")[0])
        )

    @cached_property
    def _metrics(self) -> dict[str, MetricNotes]:
        results = (result for block in self.blocks for result in block.results.values())
        known = metric_notes({name: each for result in results for name, each in result.split_notes.metrics.items()})
        for name in (name for name in self.settings.metrics if name not in known):
            raise InputError(f"No row of the table has the metric '{name}'. {suggest(name, known)}")
        return {name: known[name] for name in self.settings.metrics or known}

    def _group(self, block: Block) -> str:
        if len(self.blocks) == 1:
            return ""
        titles = {each.dataset: each.split_notes.title for each in self.blocks}
        title = block.split_notes.title if len(set(titles.values())) == len(titles) else block.dataset
        return block.split if len(titles) == 1 else f"{title} {block.split}"

    def _column(self, block: Block, name: str) -> str:
        return f"{self._group(block)} {name}".strip()

    def _results(self, row: str) -> list[Result]:
        return [block.results[row] for block in self.blocks if row in block.results]

    @cached_property
    def _shown(self) -> list[Line]:
        return [line for line in self.lines if self._results(line.row)]

    @cached_property
    def _against(self) -> str | None:
        paired = [line.row for line in self._shown if self._results(line.row)[0].notes.is_paired]
        if self.settings.against:
            return self.settings.against if self._results(self.settings.against) else None
        return self.lead if self.lead in paired else next(iter(paired), None)

    def _row(self, line: Line) -> Row:
        cells: dict[str, Cell | None] = {}
        details: dict[str, object] = {}
        for block in (block for block in self.blocks if line.row in block.results):
            result, p_values = block.results[line.row], self._p_values(block, line.row)
            runs = result.runs
            for metric in self._metrics:
                cell = result.cell(metric, p_values.get(metric))
                cells[self._column(block, metric)] = cell and replace(cell, is_fixed=_is_fixed(result, metric))
            extra = {"seeds": len(runs), **{key: runs[0][key] for key in ("predicted", "videos", "signature")}}
            extra["data"] = "synthetic" if block.split_notes.is_synthetic else "real"
            if result.notes.beats_swapped is not None:
                extra |= {"swapped C": result.notes.swapped_cider, "beats swapped": result.notes.beats_swapped}
            details |= {self._column(block, key): value for key, value in extra.items()}
        of_splits = [result.notes for result in self._results(line.row)]
        shows_decoding = table_notes.common_decoding(self.blocks, [line.row for line in self._shown]) is None
        notes: list[str | None] = [each.reads for each in of_splits if self._shows_reading]
        rewards = [name for name in self._metrics if any(name in each.rewards for each in of_splits)]
        notes += [f"trained on {listed(rewards)}"] if rewards else []
        notes += [each.note for each in of_splits]
        notes += [each.decoding for each in of_splits if shows_decoding]
        notes += [OWN_EVENTS_NOTE for each in self._results(line.row) if each.has_mark(OWN_EVENTS)]
        note = "; ".join(dict.fromkeys(filter(None, notes)))
        title, cite = line.name or of_splits[0].title, line.cite or of_splits[0].cite
        is_doubtful = any(each.beats_swapped is False for each in of_splits)
        return Row(line.row, cells, of_splits[0].kind, note, details, title, cite, line.group, is_doubtful)

    def _p_values(self, block: Block, row: str) -> dict[str, float]:
        result, other = block.results[row], block.results.get(self._against or "")
        if other is None or row == self._against or not (result.notes.is_paired and other.notes.is_paired):
            return {}
        first, second = result.statistics(), other.statistics()
        tests = paired_bootstrap(first, second) if first and second else {}
        return {
            metric: test["p"]
            for metric, test in tests.items()
            if not (_is_fixed(result, metric) or _is_fixed(other, metric))
        }

    @cached_property
    def _shows_reading(self) -> bool:
        """No score from speech may pass for one from the video, or be taken to compare with a published one."""
        read = [result.notes.reads for line in self._shown for result in self._results(line.row)]
        read += [entry.reads for _, _, entry in self._quoted]
        return any("video" not in each or (self._quoted and SPEECH in each) for each in read if each)

    @cached_property
    def _quoted(self) -> list[tuple[Block, str, PublishedRow]]:
        declared = {line.row for line in self.lines}
        found = [
            (block, name, entry)
            for block in (self.blocks if self.settings.published else ())
            for name, entry in published.comparable(block.split_notes, self.protocol).items()
            if name in declared or (self.settings.others and name not in self.elsewhere)
        ]
        return found if self.settings.others or len({name for _, name, _ in found}) > 1 else []  # one is no ablation

    def _published(self) -> list[Row]:
        rows: dict[str, Row] = {}
        for block, name, entry in self._quoted:
            printed = self.names.get(name, Printed())
            note = "; ".join(filter(None, [entry.reads * self._shows_reading, "published"]))
            row = rows.get(name, Row(name, {}, "published", note, {}, printed.name or "", printed.cite or ""))
            cells = {self._column(block, metric): Cell(value) for metric, value in entry.scores.items()}
            details = {self._column(block, "source"): entry.source}
            rows[name] = replace(row, cells=row.cells | cells, details=row.details | details)
        return list(rows.values())
