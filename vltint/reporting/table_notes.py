"""The sentences that go with a score table: how its figures were made, and all that limits them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from typing import NamedTuple

from vltint._base.errors import listed
from vltint.reporting.measured import Block, Result
from vltint.reporting.table import PUBLISHED, Row
from vltint.reporting.wording import MARKS, SYNTHETIC, dagger_note, seeds_note


def places(blocks: Sequence[Block]) -> str:
    by_dataset = (list(group) for _, group in groupby(blocks, lambda block: block.dataset))
    return listed(f"{each[0].split_notes.title} ({listed(block.split for block in each)})" for each in by_dataset)


def common_decoding(blocks: Sequence[Block], rows: Sequence[str]) -> str | None:
    """The note on decoding that all the trained rows share, or None if they were decoded in different ways."""
    used = {block.results[row].notes.decoding for block in blocks for row in rows if row in block.results} - {None}
    return None if len(used) > 1 else next(iter(used), "")


class Said(NamedTuple):
    is_synthetic: bool
    seeds: list[int]  # of each row that has any
    limits: list[str]  # which keep its figures from comparing with another table's, and so stay under it
    notes: list[str]  # with those limits


def said_of(blocks: Sequence[Block], measures: str, rows: list[Row], against: str | None) -> Said:
    """`measures` says what the columns are."""
    scored = [row for row in rows if row.kind != PUBLISHED]
    results = [(block, row, block.results[row.name]) for block in blocks for row in scored if row.name in block.results]
    is_synthetic = any(block.split_notes.is_synthetic for block in blocks)
    seeds = [len(result.runs) for _, _, result in results if result.notes.is_trained or len(result.runs) > 1]
    decoding = common_decoding(blocks, [row.name for row in scored])
    of_data = dict(each for block, _, result in results for each in _of_data(block, result, blocks))
    sentences = [
        SYNTHETIC * is_synthetic,
        measures,
        seeds_note(*seeds) if seeds else "",
        _test(scored, against, [result for *_, result in results]),
        *_doubts(results, blocks),
        *(result.split_notes.features for _, _, result in results if result.notes.reads_features),
        f"Decoding: {decoding}." if decoding else "",
        *of_data,
        *_explanations(results, blocks),
        *_vouched(results),
        _versions(results),
        *_published(blocks, rows),
    ]
    limits = [sentence for sentence, is_limit in of_data.items() if is_limit]
    return Said(is_synthetic, seeds, limits, list(dict.fromkeys(filter(None, sentences))))


def _test(rows: list[Row], against: str | None, results: list[Result]) -> str:
    if not any(cell and cell.p is not None for row in rows for cell in row.cells.values()):
        return ""
    trained = [len(r.runs) for r in results if r.notes.is_trained or r.notes.is_ranked]
    return dagger_note(str(against), trained, [result.runs[0]["videos"] for result in results])


def _doubts(results: list[tuple[Block, Row, Result]], blocks: Sequence[Block]) -> Iterator[str]:
    if doubted := [
        block for block in blocks if any(b is block and r.notes.beats_swapped is False for b, _, r in results)
    ]:
        where = f" on {places(doubted)}" if len(doubted) < len(blocks) else ""
        yield f"‡ marks a model that is no better{where} than when it is given other videos (CIDEr, first seed)."
    if any(cell and cell.is_fixed for _, row, _ in results for cell in row.cells.values()):
        yield "§ marks an R@4 that is set by blocking repeated words, and so is not ranked."


def _vouched(results: list[tuple[Block, Row, Result]]) -> Iterator[str]:
    kept = defaultdict[str, dict[str, None]](dict)
    for _, row, result in results:
        for voucher in result.split_notes.vouched:
            kept[voucher][f"the data of {result.split_notes.title}"] = None
        for voucher in result.notes.vouched:
            kept[voucher][row.title] = None
    for voucher, what in kept.items():
        yield f"Not made again after a change, but vouched for by {voucher}: {listed(what)}."


def _versions(results: list[tuple[Block, Row, Result]]) -> str:
    """Each library whose version differs between rows or seeds in one step, with the rows of each version."""
    by_name = defaultdict[str, dict[str, dict[str, None]]](dict)
    for _, row, result in results:
        for name, version in ((name, v) for name, versions in result.notes.versions.items() for v in versions):
            by_name[name].setdefault(version, {})[row.title] = None
    clauses: dict[str, str] = {}
    for name in sorted((name for name in by_name if len(by_name[name]) > 1), reverse=True):  # training first
        library, versions = name.partition(".")[2], sorted(by_name[name].items())
        clauses.setdefault(library, f"{library} " + listed(f"{v} ({', '.join(rows)})" for v, rows in versions))
    return f"The rows were made with different versions: {'; '.join(clauses.values())}." if clauses else ""


def _of_data(block: Block, result: Result, blocks: Sequence[Block]) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it is a limit."""
    facts, is_one_dataset = result.split_notes, len({each.dataset for each in blocks}) == 1
    split = block.split if is_one_dataset else f"{facts.title} {block.split}"
    for stream in (stream for stream in result.notes.reads.split(", ") if stream in facts.silent):
        yield f"Scored, though they have no words of {stream}: {facts.silent[stream]} of the videos of {split}.", False
    if result.notes.is_trained:
        models = "Models" if is_one_dataset else f"On {facts.title}, models"
        share = "all" if facts.trained_on == facts.training_videos else f"{facts.trained_on} of"
        held_out = f", and {facts.held_out} more were held out to pick the epoch" if facts.held_out else ""
        yield f"{models} were trained on {share} {facts.training_videos} training videos{held_out}.", share != "all"
        if facts.also_scored:
            where = "" if is_one_dataset else f" on {facts.title}"
            yield f"Left out of training{where}, since a scored split has them too: {facts.also_scored}.", False
        if facts.usable < facts.videos:
            others = "are left out" if facts.skips_missing else "count as empty paragraphs"
            yield f"They captioned {facts.usable} of {facts.videos} videos of {split}; the others {others}.", True
        if facts.is_validation:
            chosen = " and settings" if any(each.notes.is_chosen for each in block.results.values()) else ""
            yield f"The {split} split also picked the epoch{chosen}, so its scores are optimistic.", True


def _explanations(results: list[tuple[Block, Row, Result]], blocks: Sequence[Block]) -> Iterator[str]:
    for block, row, result in results:
        differs = any(other.name == row.name and each.notes != result.notes for _, other, each in results)
        if result.notes.explanation:
            is_per_dataset = differs and len({each.dataset for each in blocks}) > 1 and result.notes.is_chosen
            where = f"On {block.split_notes.title}, " if is_per_dataset else ""
            yield f"{where}{row.title} {result.notes.explanation}."
    for sentence in dict.fromkeys(result.notes.shared_note for *_, result in results):
        yield sentence.format(
            listed(dict.fromkeys(row.title for _, row, r in results if r.notes.shared_note == sentence))
        )
    for mark, sentence in MARKS.items():
        if marked := dict.fromkeys(row.title for _, row, result in results if result.has_mark(mark)):
            yield sentence.format(listed(marked))


def _published(blocks: Sequence[Block], rows: list[Row]) -> Iterator[str]:
    details = (each for row in rows if row.kind == PUBLISHED for each in row.details.items())
    if sources := dict.fromkeys(str(source) for key, source in details if key.endswith("source")):
        yield f"Published rows were not measured here, and have their own features. Sources: {'; '.join(sources)}."
    for block, row in product(blocks, rows):
        yield block.split_notes.main_rows.get(row.name, "").replace("{row}", row.title or row.name)
