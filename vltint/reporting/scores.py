"""One split's scores under one protocol, as rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from vltint._files import read_record
from vltint._layout import DataPaths
from vltint.config.data import TRAIN
from vltint.config.study import HUMAN, Study
from vltint.metrics.protocols import PROTOCOLS
from vltint.metrics.scores import METRICS, Statistics
from vltint.metrics.significance import paired_bootstrap
from vltint.reporting import published
from vltint.reporting.catalogue import control_rows
from vltint.reporting.notes import ONE_REFERENCE, SYNTHETIC, control_note, features_note, seeds_note
from vltint.reporting.results import Scored, read_scores, read_statistics, scored_files
from vltint.reporting.table import Cell, Kind, Row


@dataclass
class SplitScores:
    study: Study
    dataset: str
    split: str
    protocol: str
    _rows: dict[str, Row] = field(default_factory=dict)

    @cached_property
    def _files(self) -> dict[str, list[Scored]]:
        by_row: dict[str, list[Scored]] = {}
        for scored, _ in scored_files(self.study):
            if (scored.dataset, scored.split) == (self.dataset, self.split):
                by_row.setdefault(scored.row, []).append(scored)
        return by_row

    @cached_property
    def _coverage(self) -> dict[str, dict[str, Any]]:
        return read_record(DataPaths(self.study.name, self.dataset).coverage, "data")["splits"]

    def _runs(self, row: str) -> list[dict[str, Any]]:
        return [read_scores(self.study, scored)["protocols"][self.protocol] for scored in self._files[row]]

    def _statistics(self, row: str) -> list[Statistics]:
        return [read_statistics(self.study, scored, self.protocol) for scored in self._files[row]]

    @property
    def references(self) -> str:
        return read_scores(self.study, self._files[self.study.lead][0])["references"]

    def means(self) -> dict[str, dict[str, float | None]]:
        cells = {row: {m: Cell.of([run[m] for run in self._runs(row)]) for m in METRICS} for row in self._files}
        return {
            row: {metric: cell.mean if cell else None for metric, cell in each.items()} for row, each in cells.items()
        }

    def rows(self, names: Sequence[str]) -> list[Row]:
        """Those of them that the study has."""
        for name in names:
            if name in self._files and name not in self._rows:
                self._rows[name] = self._row(name)
        return [self._rows[name] for name in names if name in self._rows]

    def _row(self, name: str) -> Row:
        runs, lead = self._runs(name), self.study.lead
        is_human = name == HUMAN and name in self.study.controls  # its references differ, so nothing pairs
        tests = {} if name == lead or is_human else paired_bootstrap(self._statistics(name), self._statistics(lead))
        cells = {m: Cell.of([run[m] for run in runs], test["p"] if (test := tests.get(m)) else None) for m in METRICS}
        kind: Kind = "ours" if name in self.study.variants else "given"
        kind = "control" if name in control_rows(self.study) else kind
        details = {"seeds": len(runs), **{key: runs[0][key] for key in ("predicted", "videos", "signature")}}
        if name in self.study.seeded_rows:
            note = self._decoding(name)
        elif kind == "given":
            note = f"given, {runs[0]['predicted']}/{runs[0]['videos']} videos"
        else:
            note = f"{ONE_REFERENCE}, {runs[0]['videos']} videos" if is_human else ""
        return Row(name, cells, kind, note, details | data_kind(self.study, self.dataset))

    def _decoding(self, row: str) -> str:
        settings = self.study.variants[self.study.variant_of(row)].decoding
        beam = [f"beam {settings.beam}"] if settings.beam > 1 else []
        return ", ".join(beam + ([f"no repeated {settings.block_ngrams}-grams"] if settings.block_ngrams else []))

    def published_rows(self) -> list[Row]:
        """Only against the official references, and only where nearly all videos were trained on and captioned."""
        counts = [self._coverage[split] for split in (TRAIN, self.split)]
        if any(count["usable"] < published.MIN_COVERAGE * count["videos"] for count in counts):
            return []
        if self._coverage[TRAIN]["usable"] < published.MIN_COVERAGE * published.TRAINING_VIDEOS.get(self.references, 0):
            return []
        return [
            Row(
                entry.system,
                {name: Cell.of([value]) for name, value in zip(published.COLUMNS, entry.scores, strict=True)},
                "published",
                "published",
                {"source": entry.source},
            )
            for entry in published.PUBLISHED.get((self.references, self.protocol), [])
        ]

    def caption(self, rows: list[Row]) -> str:
        study, dataset, lead = self.study, self.study.datasets[self.dataset], self._runs(self.study.lead)[0]
        own, train = self._coverage[self.split], self._coverage[TRAIN]
        names = {row.name for row in rows if row.kind != "published"}
        left_out = "are left out" if dataset.missing_videos == "skip" else "count as empty paragraphs"
        sources = dict.fromkeys(str(row.details["source"]) for row in rows if row.kind == "published")
        sentences = [
            dataset.synthetic and SYNTHETIC,
            f"Protocol: {self.protocol}. {features_note(study, self.dataset)}",
            f"Coverage: {own['usable']} of {own['videos']} videos"
            + (f" (the others {left_out})" if own["usable"] < own["videos"] else "")
            + f"; trained on {train['usable']} of {train['videos']}.",
            seeds_note(study),
            self.split == dataset.validation and "This split also picked the epoch, so its scores are optimistic.",
            f"† differs from {study.lead} (paired bootstrap over videos, p < 0.05).",
            *(control_note(study, row.name) for row in rows if row.kind == "control"),
            lead["M"] is None and "METEOR is missing, because Java was not installed.",
            sources
            and f"Published rows were not measured here, and used other features. Sources: {'; '.join(sources)}.",
            self.references == published.YOUCOOK2_VAL
            and "env-lang" in names
            and "The VLTinT paper used env-lang here.",
        ]
        return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def summarise(study: Study) -> dict[str, Any]:
    """{dataset: {split: {row: {protocol: {metric: mean}}}}}"""
    summary: dict[str, Any] = {}
    for name, dataset in study.datasets.items():
        for split, protocol in product(dataset.evaluated, PROTOCOLS):
            for row, means in SplitScores(study, name, split, protocol).means().items():
                summary.setdefault(name, {}).setdefault(split, {}).setdefault(row, {})[protocol] = means
    return summary


def data_kind(study: Study, dataset: str) -> dict[str, object]:
    return {"data": "synthetic" if study.datasets[dataset].synthetic else "real"}
