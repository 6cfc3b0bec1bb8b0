"""A video's paragraphs, as the report and the figures show them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from vltint._study.study import Study
from vltint.data.events import Video
from vltint.data.predictions import load_predictions
from vltint.data.sentences import split_sentences
from vltint.data.splits import References
from vltint.metrics.fairness import spellings
from vltint.reporting.blocks import best_trial
from vltint.reporting.results import Scored, runs_of

_PHRASE_WORDS = 4  # as in R@4

Paragraphs = dict[str, list[str]]  # by video
Marked = list[list[tuple[str, bool]]]


def run_shown(runs: Sequence[Scored], seed: int | None) -> list[Scored]:
    """That seed's, or else the first. It is none where the row does not caption the split."""
    return [scored for scored in runs if seed is None or scored.seed in (seed, None)][:1]


def written(
    study: Study, dataset: str, split: str, rows: Iterable[str], videos: Collection[str], seed: int | None = None
) -> Iterator[tuple[str, Paragraphs]]:
    """Each row's title, and its paragraphs."""
    for name in rows:
        for scored in run_shown(runs_of(study, dataset, split, best_trial(study, dataset, name)), seed):
            if scored.predictions.exists():  # planning has warned of a file that is gone
                read = load_predictions(scored.predictions)
                given = (read if spellings(videos, read.videos) else read.with_clips_joined(videos)).sentences
                yield study.title_of(name), {video: given[key] for video, key in spellings(videos, given).items()}


def side_by_side(
    video: Video, rows: Iterable[tuple[str, Paragraphs]], references: References
) -> list[tuple[str, Marked]]:
    """Each row's paragraph under its title, and then every reference. The first is that of the video's events."""
    truths = [[event.sentence for event in video.events], *([text] for text in references.paragraphs[video.id][1:])]
    paragraphs = [(title, said.get(video.id, [])) for title, said in rows]
    paragraphs += [(f"Reference {n}" if len(truths) > 1 else "Reference", each) for n, each in enumerate(truths, 1)]
    return [(title, mark_repeats(split_sentences(texts))) for title, texts in paragraphs]


def mark_repeats(sentences: Sequence[str]) -> Marked:
    """Each sentence's words, and whether each lies in a phrase that the paragraph has used before."""
    seen, marked = set(), []
    for sentence in sentences:
        words = sentence.split()
        plain = [(index, bare) for index, word in enumerate(words) if (bare := word.lower().strip(".,"))]
        repeated: set[int] = set()
        for start in range(len(plain) - _PHRASE_WORDS + 1):
            places, phrase = zip(*plain[start : start + _PHRASE_WORDS], strict=True)
            repeated.update(places if phrase in seen else ())
            seen.add(phrase)
        marked.append([(word, index in repeated) for index, word in enumerate(words)])
    return marked
