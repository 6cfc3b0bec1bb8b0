"""From a table's declaration and the scores of its splits to the table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vltint._base.errors import InputError, listed, suggest
from vltint.config.names import SPEECH
from vltint.config.tables import UNKNOWN, Declarations, Printed, TableSettings
from vltint.metrics.signature import OWN_EVENTS
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting import published, table_notes
from vltint.reporting.escapes import escape_latex
from vltint.reporting.layout import Line
from vltint.reporting.legend import captioned
from vltint.reporting.measured import Block, MetricNotes, Result, metric_notes
from vltint.reporting.published import Quote
from vltint.reporting.table import PUBLISHED, Cell, Column, Look, Row, Table, Verbatim
from vltint.reporting.text_columns import as_text, texts_of
from vltint.reporting.wording import OWN_EVENTS_NOTE, metrics_note
from vltint.systems.rows import ONE_REFERENCE

_ALL_VIDEOS = "all of the videos"


def look_of(declared: Declarations, table: TableSettings | None = None) -> Look:
    layout = declared.layout
    width, deviations = (table.width, table.deviations) if table else (None, None)
    return Look(width or layout.width, deviations or layout.deviations, layout.column, layout.page)


def _league(result: Result) -> str:
    return ONE_REFERENCE if not result.notes.is_paired else OWN_EVENTS_NOTE * result.has_mark(OWN_EVENTS)


def _is_fixed(result: Result, metric: str) -> bool:
    return metric == "R@4" and result.notes.blocks_ngrams


@dataclass(frozen=True)
class Assembly:
    settings: TableSettings
    splits: Sequence[Block]  # each has some row, though perhaps none that is shown
    protocol: str
    lines: Sequence[Line]
    lead: str
    declared: Declarations
    elsewhere: Collection[str] = ()  # the rows that ablation tables show

    def table(self, name: str) -> Table:
        rows = [self._row(line, quotes) for line, quotes in self._entries]
        settings, label = self.settings, self.settings.label or ""
        if not rows:
            raise InputError(f"The table '{name}' has no row with scores on its splits.")
        decimals = self.declared.layout.decimals if settings.decimals is None else settings.decimals
        columns = [
            Column(self._column(block, name), "higher" if m.higher_is_better else "lower", decimals, self._group(block))
            for block in self.blocks
            for name, m in self._metrics.items()
        ]
        against = self._against and next(
            (row.title for row in rows if row.name == self._against and row.kind != PUBLISHED),
            self._results(self._against)[0].notes.title,
        )
        measures = metrics_note({name: metric.title for name, metric in self._metrics.items()}, self._protocol)
        said = table_notes.said_of(self.blocks, measures, rows, against)
        table = Table(
            name,
            self._title,
            "",
            columns,
            rows,
            label=label and label + name.removeprefix(name.split(".")[0]),  # which differs within one declaration
            foot=said.limits,
            notes=said.notes if settings.notes else (),
            heading=as_text(settings.heading),
            text_columns=[as_text(column.name) for column in settings.columns],
            shows_names=settings.names,
            look=look_of(self.declared, settings),
        )
        return captioned(table, said.is_synthetic, self._protocol, said.seeds, against, has_legend=settings.notes)

    @property
    def _title(self) -> str:
        if self.settings.caption:
            return as_text(self.settings.caption)
        title, where = as_text(self.settings.title or "Results"), f" on {table_notes.places(self.blocks)}"
        return (
            Verbatim.of(title + where, f"{title.latex} {escape_latex(where)}")
            if isinstance(title, Verbatim)
            else title + where
        )

    @cached_property
    def _entries(self) -> list[tuple[Line, dict[int, Quote]]]:
        """The lines that have scores. A published one has its quotes, by the place of their split."""
        entries = []
        for line in self.lines:
            quotes = {
                place: quote
                for place, block in enumerate(self.splits)
                if line.published
                and (quote := published.quote_of(line.published, block, self.protocol, len(self.splits) == 1))
            }
            if line.published and not (quotes or self.settings.optional or self.settings.per):
                raise InputError(
                    f"No scores of '{line.row}' were published against the references of "
                    f"{table_notes.places(self.splits)}. Choose other 'splits', or type its scores in."
                )
            entries += [(line, quotes)] if quotes or (not line.published and self._results(line.row)) else []
        return entries + [(Line(name), quotes) for name, quotes in self._comparable.items()]

    @cached_property
    def _comparable(self) -> dict[str, dict[int, Quote]]:
        """The rows that `published: true` adds."""
        declared, named = {line.row for line in self.lines}, {entry.key for entry in self.settings.quoted}
        found: dict[str, dict[int, Quote]] = {}
        for place, block in enumerate(self.splits if self.settings.published else ()):
            for name, quote in published.quotes(block.split_notes, self.protocol).items():
                is_wanted = name in declared or (self.settings.others and name not in self.elsewhere)
                if is_wanted and name not in named and quote.protocol == self.protocol and quote.has_our_videos:
                    found.setdefault(name, {})[place] = quote
        return found if self.settings.others or len(found) > 1 else {}  # one is no ablation

    @cached_property
    def blocks(self) -> list[Block]:
        """The splits on which some line has scores."""
        quoted, rows = {place for _, quotes in self._entries for place in quotes}, {line.row for line in self._shown}
        return [block for place, block in enumerate(self.splits) if place in quoted or rows & block.results.keys()]

    @cached_property
    def _shown(self) -> list[Line]:
        """The measured lines."""
        return [line for line, quotes in self._entries if not quotes]

    @cached_property
    def _quotes(self) -> list[Quote]:
        return [quote for _, quotes in self._entries for quote in quotes.values()]

    @property
    def _protocol(self) -> str:
        """A table of published rows alone has theirs."""
        used = [quote.protocol for quote in self._quotes]
        return self.protocol if self._shown or self.protocol in used else used[0]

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
        return [block.results[row] for block in self.splits if row in block.results]

    @cached_property
    def _against(self) -> str | None:
        paired = [line.row for line in self._shown if self._results(line.row)[0].notes.is_paired]
        if self.settings.against:
            return self.settings.against if self._results(self.settings.against) else None
        return self.lead if self.lead in paired else next(iter(paired), None)

    def _row(self, line: Line, quotes: Mapping[int, Quote]) -> Row:
        row = self._published(line.row, quotes) if quotes else self._measured(line)
        settings = [] if quotes else [result.settings for result in self._results(line.row) if result.notes.is_ranked]
        return replace(
            row,
            title=as_text(line.name) if line.name else row.title,
            cite=row.cite if line.cite is None else line.cite,
            group=None if line.group is None else as_text(line.group),
            texts=texts_of(line.row, self.settings.columns, settings),
        )

    def _measured(self, line: Line) -> Row:
        cells: dict[str, Cell | None] = {}
        details: dict[str, object] = {}
        for block in (block for block in self.blocks if line.row in block.results):
            result, p_values = block.results[line.row], self._p_values(block, line.row)
            runs = result.runs
            for metric in self._metrics:
                cell = result.cell(metric, p_values.get(metric))
                is_fixed = _is_fixed(result, metric)
                cells[self._column(block, metric)] = cell and replace(cell, is_fixed=is_fixed, league=_league(result))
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
        first, is_doubtful = of_splits[0], any(each.beats_swapped is False for each in of_splits)
        title = Verbatim.of(first.title, first.latex) if first.latex else first.title
        return Row(line.row, cells, first.kind, note, details, title, first.cite, is_doubtful=is_doubtful)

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
        read += [quote.row.reads for quote in self._quotes]
        return any("video" not in each or (self._quotes and SPEECH in each) for each in read if each)

    def _published(self, name: str, quotes: Mapping[int, Quote]) -> Row:
        cells: dict[str, Cell | None] = {}
        details: dict[str, object] = {}
        notes = [quote.row.reads * self._shows_reading for quote in quotes.values()] + [PUBLISHED]
        for place, (row, protocol, has_our_videos) in quotes.items():
            apart = [f"{protocol} protocol"] * (protocol != self._protocol)
            apart += [_ALL_VIDEOS] * bool(self._shown and not has_our_videos)
            notes += apart
            # Two papers that state no protocol need not share one.
            league, block = f"{protocol} {name}" if protocol == UNKNOWN else ", ".join(apart), self.splits[place]
            cells |= {self._column(block, metric): Cell(value, league=league) for metric, value in row.scores.items()}
            details |= {self._column(block, "source"): row.source, self._column(block, "protocol"): protocol}
        printed, note = self.declared.names.get(name, Printed()), "; ".join(dict.fromkeys(filter(None, notes)))
        cite = (next(iter(quotes.values())).row.cite if printed.cite is None else printed.cite) or ""
        return Row(name, cells, "published", note, details, as_text(printed.name or ""), cite)
