"""Which tables a study has, and which rows each can hold. The Snakefile plans from this."""

from collections.abc import Iterator

from vltint.config.study import BLIND, HUMAN, RETRIEVAL, SWAPPED, Study
from vltint.metrics.protocols import PROTOCOLS
from vltint.reporting.results import scored_files

_MAIN = ("vanilla", "transformer-xl", "transformer-xlrg", "mart", "released", "vltint")
_ABLATIONS = {
    "streams": ("Streams", ("env", "agent", "lang", "env-agent", "env-lang", "agent-lang", "vltint")),
    "scene-words": ("Source of scene words", ("detector-words", "vltint")),
    "attention": ("Attention", ("soft-attention", "hard-attention", "vltint")),
    "decoder": ("Decoder", ("no-memory", "rnn-decoder", "vltint")),
    "loss": ("Loss", ("mle-loss", "vltint")),
}
TITLES = {"main": "Main results"} | {key: title for key, (title, _) in _ABLATIONS.items()}
YOUCOOK2_MODEL = "env-lang"  # the paper's model on YouCook2, where it stands in the main table too


def ablation_rows(study: Study, dataset: str, split: str) -> dict[str, tuple[str, ...]]:
    """The tables of which the study has two rows or more."""
    rows = {scored.row for scored, _ in scored_files(study) if (scored.dataset, scored.split) == (dataset, split)}
    return {key: names for key, (_, names) in _ABLATIONS.items() if len(rows.intersection(names)) > 1}


def shown_elsewhere(study: Study, dataset: str, split: str) -> set[str]:
    return {name for names in ablation_rows(study, dataset, split).values() for name in names} - {study.lead}


def table_rows(study: Study, dataset: str, split: str, table: str, is_youcook2: bool = True) -> tuple[str, ...]:
    """In order, whether or not the study has them."""
    if table != "main":
        return (*_ABLATIONS[table][1], *(name for name in control_rows(study) if name in (BLIND, RETRIEVAL)))
    elsewhere = shown_elsewhere(study, dataset, split) - ({YOUCOOK2_MODEL} if is_youcook2 else set())
    placed = (*_MAIN, *elsewhere, *control_rows(study))
    return (*_MAIN, *(name for name in (*study.variants, *study.systems) if name not in placed), *control_rows(study))


def control_rows(study: Study) -> list[str]:
    """They stand apart and are not ranked. A variant or system that only shares a control's name is none."""
    blind = [BLIND] if BLIND in study.variants and not study.variants[BLIND].model.streams else []
    return [SWAPPED, *blind, *(name for name in (RETRIEVAL, HUMAN) if name in study.controls)]


def score_tables(study: Study, dataset: str) -> Iterator[tuple[str, str, str]]:
    """Each one's split, protocol and kind."""
    for split in study.datasets[dataset].evaluated:
        tables = ["main", *ablation_rows(study, dataset, split)]
        yield from ((split, protocol, table) for protocol in PROTOCOLS for table in tables)


def table_names(study: Study) -> Iterator[str]:
    for name, dataset in study.datasets.items():
        yield from (f"{table}.{name}.{split}.{protocol}" for split, protocol, table in score_tables(study, name))
        yield from [f"diagnosis.{name}"] if dataset.synthetic else []
        yield f"cost.{name}"
