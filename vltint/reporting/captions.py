"""A score table's caption: what its marks mean, and all that limits its figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from vltint.config.tables import TableSettings
from vltint.reporting.layout import YOUCOOK2_MODEL
from vltint.reporting.measured import Block, Result
from vltint.reporting.notes import SYNTHETIC, seeds_note
from vltint.reporting.published import YOUCOOK2_VAL
from vltint.reporting.table import Row
from vltint.reporting.wording import MARKS, dagger_note, listed, metrics_note


def places(blocks: Sequence[Block]) -> str:
    by_dataset = (list(group) for _, group in groupby(blocks, lambda block: block.dataset))
    return listed(f"{own[0].facts.title} ({listed(block.split for block in own)})" for own in by_dataset)


def common_decoding(blocks: Sequence[Block], rows: Sequence[str]) -> str | None:
    """That of every model, or None if they differ."""
    used = {block.results[row].remarks.decoding for block in blocks for row in rows if row in block.results} - {None}
    return None if len(used) > 1 else next(iter(used), "")


def notes(settings: TableSettings, blocks: Sequence[Block], protocol: str, rows: list[Row], against: str | None) -> str:
    """Synthetic data is named even in a table that wants no notes."""
    scored = [row for row in rows if row.kind != "published"]
    results = [(block, row, block.results[row.name]) for block in blocks for row in scored if row.name in block.results]
    sentences = [SYNTHETIC for _, _, result in results if result.facts.is_synthetic]
    if settings.notes:
        seeds = [len(result.runs) for _, _, result in results if result.remarks.decoding is not None]
        decoding = common_decoding(blocks, [row.name for row in scored])
        sentences += [
            metrics_note(settings.metrics, protocol),
            seeds_note(*seeds) if seeds else "",
            _marks(rows, against, [result for *_, result in results]),
            *_doubts(results, blocks),
            *(result.facts.features for _, _, result in results if result.remarks.kind != "given"),
            f"Decoding: {decoding}." if decoding else "",
            *(sentence for each in results for sentence in _limits(each[0], each[2], blocks)),
            *_explanations(results, blocks),
            *_vouched(results),
            _versions(results),
            *_published(blocks, rows),
        ]
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _marks(rows: list[Row], against: str | None, results: list[Result]) -> str:
    ranked = sum(row.kind in ("ours", "given") for row in rows)
    is_tested = any(cell and cell.p is not None for row in rows for cell in row.cells.values())
    sentences = ["The best is in bold and the second best underlined."] if ranked > 1 else []
    if is_tested:
        trained = [len(r.runs) for r in results if r.remarks.decoding is not None or r.remarks.kind == "given"]
        sentences.append(dagger_note(str(against), trained, [result.runs[0]["videos"] for result in results]))
    return " ".join(sentences)


def _doubts(results: list[tuple[Block, Row, Result]], blocks: Sequence[Block]) -> Iterator[str]:
    if doubted := [
        block for block in blocks if any(b is block and r.remarks.beats_swapped is False for b, _, r in results)
    ]:
        where = f" on {places(doubted)}" if len(doubted) < len(blocks) else ""
        yield f"‡ marks a model that is no better{where} than when it is given other videos (CIDEr, first seed)."
    if any(cell and cell.is_fixed for _, row, _ in results for cell in row.cells.values()):
        yield "§ marks an R@4 that is set by blocking repeated words, and so is not ranked."


def _vouched(results: list[tuple[Block, Row, Result]]) -> Iterator[str]:
    kept = defaultdict[str, dict[str, None]](dict)
    for _, row, result in results:
        for voucher in result.facts.vouched:
            kept[voucher][f"the data of {result.facts.title}"] = None
        for voucher in result.remarks.vouched:
            kept[voucher][row.title] = None
    for voucher, what in kept.items():
        yield f"Not made again after a change, but vouched for by {voucher}: {listed(what)}."


def _versions(results: list[tuple[Block, Row, Result]]) -> str:
    """Each library whose version differs between rows or seeds in one step, with the rows of each version."""
    by_name = defaultdict[str, dict[str, dict[str, None]]](dict)
    for _, row, result in results:
        for name, version in ((name, v) for name, versions in result.remarks.versions.items() for v in versions):
            by_name[name].setdefault(version, {})[row.title] = None
    clauses: dict[str, str] = {}
    for name in sorted((name for name in by_name if len(by_name[name]) > 1), reverse=True):  # training first
        library, versions = name.partition(".")[2], sorted(by_name[name].items())
        clauses.setdefault(library, f"{library} " + listed(f"{v} ({', '.join(rows)})" for v, rows in versions))
    return f"The rows were made with different versions: {'; '.join(clauses.values())}." if clauses else ""


def _limits(block: Block, result: Result, blocks: Sequence[Block]) -> Iterator[str]:
    facts, is_one_dataset = result.facts, len({each.dataset for each in blocks}) == 1
    split = block.split if is_one_dataset else f"{facts.title} {block.split}"
    if result.remarks.decoding is not None:
        models = "Models" if is_one_dataset else f"On {facts.title}, models"
        share = "all" if facts.trained_on == facts.training_videos else f"{facts.trained_on} of"
        yield f"{models} were trained on {share} {facts.training_videos} training videos."
        if facts.also_scored:
            where = "" if is_one_dataset else f" on {facts.title}"
            yield f"Left out of training{where}, since a scored split has them too: {facts.also_scored}."
        if facts.usable < facts.videos:
            others = "are left out" if facts.skips_missing else "count as empty paragraphs"
            yield f"They captioned {facts.usable} of {facts.videos} videos of {split}; the others {others}."
        if facts.is_validation:
            chosen = " and settings" if any(each.remarks.is_chosen for each in block.results.values()) else ""
            yield f"The {split} split also picked the epoch{chosen}, so its scores are optimistic."


def _explanations(results: list[tuple[Block, Row, Result]], blocks: Sequence[Block]) -> Iterator[str]:
    for block, row, result in results:
        differs = any(other.name == row.name and each.remarks != result.remarks for _, other, each in results)
        if result.remarks.explanation:
            is_per_dataset = differs and len({each.dataset for each in blocks}) > 1 and result.remarks.is_chosen
            yield f"{f'On {block.facts.title}, ' if is_per_dataset else ''}{row.title} {result.remarks.explanation}."
    if given := dict.fromkeys(row.title for _, row, _ in results if row.kind == "given"):
        yield f"For {listed(given)}, given predictions were scored."
    for mark, sentence in MARKS.items():
        if marked := dict.fromkeys(row.title for _, row, result in results if result.has_mark(mark)):
            yield sentence.format(listed(marked))


def _published(blocks: Sequence[Block], rows: list[Row]) -> Iterator[str]:
    if sources := dict.fromkeys(str(s) for row in rows if row.kind == "published" for s in row.details.values()):
        yield f"Published rows were not measured here, and used other features. Sources: {'; '.join(sources)}."
    for row in (row for row in rows if row.name == YOUCOOK2_MODEL):
        if any(block.facts.references == YOUCOOK2_VAL for block in blocks):
            yield f"On YouCook2, the VLTinT paper used {row.title}."
