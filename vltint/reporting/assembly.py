"""From a table's declaration and the scores of its splits to the table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vltint.config.tables import Printed, TableSettings
from vltint.metrics.scores import LOWER_IS_BETTER
from vltint.metrics.signature import OWN_EVENTS
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting import captions, published
from vltint.reporting.layout import Line
from vltint.reporting.measured import Block, Result
from vltint.reporting.table import Cell, Column, Row, Table
from vltint.reporting.wording import OWN_EVENTS_NOTE


def _is_fixed(result: Result, metric: str) -> bool:
    return metric == "R@4" and result.remarks.blocks_ngrams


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
        rows = [self._row(line) for line in self._shown] + self._published()
        first = self.settings.caption or f"{self.settings.title or 'Results'} on {captions.places(self.blocks)}"
        against = self._against and next(
            (row.title for row in rows if row.name == self._against), self._results(self._against)[0].remarks.title
        )
        notes = captions.notes(self.settings, self.blocks, self.protocol, rows, against)
        columns = [
            Column(
                self._column(block, metric),
                "lower" if metric in LOWER_IS_BETTER else "higher",
                group=self._group(block),
            )
            for block in self.blocks
            for metric in self.settings.metrics
        ]
        label = self.settings.label or ""
        # Tables from one declaration differ by the end of their names.
        return Table(name, first, notes, columns, rows, label=label and label + name.removeprefix(name.split(".")[0]))

    def _group(self, block: Block) -> str:
        if len(self.blocks) == 1:
            return ""
        titles = {each.dataset: each.facts.title for each in self.blocks}
        title = block.facts.title if len(set(titles.values())) == len(titles) else block.dataset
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
        paired = [line.row for line in self._shown if self._results(line.row)[0].remarks.is_paired]
        if self.settings.against:
            return self.settings.against if self._results(self.settings.against) else None
        return self.lead if self.lead in paired else next(iter(paired), None)

    def _row(self, line: Line) -> Row:
        cells: dict[str, Cell | None] = {}
        details: dict[str, object] = {}
        for block in (block for block in self.blocks if line.row in block.results):
            result, p_values = block.results[line.row], self._p_values(block, line.row)
            runs = result.runs
            for metric in self.settings.metrics:
                cell = Cell.of([run[metric] for run in runs], p_values.get(metric))
                cells[self._column(block, metric)] = cell and replace(cell, is_fixed=_is_fixed(result, metric))
            own = {"seeds": len(runs), **{key: runs[0][key] for key in ("predicted", "videos", "signature")}}
            own["data"] = "synthetic" if block.facts.is_synthetic else "real"
            if result.remarks.beats_swapped is not None:
                own |= {"swapped C": result.remarks.swapped_cider, "beats swapped": result.remarks.beats_swapped}
            details |= {self._column(block, key): value for key, value in own.items()}
        remarks = [result.remarks for result in self._results(line.row)]
        shows_decoding = captions.common_decoding(self.blocks, [line.row for line in self._shown]) is None
        notes = [each.note for each in remarks] + [each.decoding for each in remarks if shows_decoding]
        notes += [OWN_EVENTS_NOTE for each in self._results(line.row) if each.has_mark(OWN_EVENTS)]
        note = "; ".join(dict.fromkeys(filter(None, notes)))
        title, cite = line.name or remarks[0].title, line.cite or remarks[0].cite
        is_doubtful = any(each.beats_swapped is False for each in remarks)
        return Row(line.row, cells, remarks[0].kind, note, details, title, cite, line.group, is_doubtful)

    def _p_values(self, block: Block, row: str) -> dict[str, float]:
        own, other = block.results[row], block.results.get(self._against or "")
        if other is None or row == self._against or not (own.remarks.is_paired and other.remarks.is_paired):
            return {}
        first, second = own.statistics(), other.statistics()
        tests = paired_bootstrap(first, second) if first and second else {}
        return {
            metric: test["p"]
            for metric, test in tests.items()
            if not (_is_fixed(own, metric) or _is_fixed(other, metric))
        }

    def _published(self) -> list[Row]:
        declared, rows = {line.row for line in self.lines}, dict[str, Row]()
        for block in self.blocks if self.settings.published else ():
            for entry in published.comparable(block.facts, self.protocol):
                if entry.system in declared or (self.settings.others and entry.system not in self.elsewhere):
                    printed = self.names.get(entry.system, Printed())
                    blank = Row(entry.system, {}, "published", "published", {}, printed.name or "", printed.cite or "")
                    row, scores = rows.get(entry.system, blank), zip(published.COLUMNS, entry.scores, strict=True)
                    cells = {self._column(block, metric): Cell.of([value]) for metric, value in scores}
                    details = {self._column(block, "source"): entry.source}
                    rows[entry.system] = replace(row, cells=row.cells | cells, details=row.details | details)
        return list(rows.values()) if self.settings.others or len(rows) > 1 else []  # one row alone is no ablation
