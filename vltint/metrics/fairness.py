"""What would make a score misleading: other videos, other events, or text that a protocol cannot read."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vltint._base.errors import InputError, a_few
from vltint.data.events import Event
from vltint.data.fields import loosely_spelt, match_ids
from vltint.data.predictions import Predictions
from vltint.data.sentences import split_sentences
from vltint.data.splits import References
from vltint.data.vocabulary import as_tokens
from vltint.metrics.protocols import PROTOCOLS

logger = logging.getLogger(__name__)

Paragraphs = Mapping[str, Sequence[str]]

_A_FEW = 0.05  # the share of sentences or events that may be odd without marking their file
_MOST_EMPTIED = 0.01
_ROUNDING = 0.51  # seconds
_LONGEST_SENTENCE = 30  # words; the data sets' sentences have 9 to 14 on average
# A run that is too long for a word: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer.
_UNSPACED = re.compile(
    r"[\u3040-\u309f\u3400-\u9fff]{7}|[\u3040-\u30ff\u3400-\u9fff]{14}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20}"
)
_UNSPACED_SHARE = 0.25  # of the texts


def spellings(names: Iterable[str], given: Iterable[str]) -> dict[str, str]:
    """How a system spells each of these ids. Either side may have written each video's whole path."""
    names, given = list(names), list(given)
    pairs = match_ids(names, given)
    paths = _by_file_name(set(given) - set(pairs.values()))
    pairs |= {name: paths[file] for name, file in match_ids((n for n in names if n not in pairs), paths).items()}
    paths = _by_file_name(name for name in names if name not in pairs)
    return pairs | {paths[file]: name for file, name in match_ids(paths, set(given) - set(pairs.values())).items()}


def _by_file_name(paths: Iterable[str]) -> dict[str, str]:
    files = {path: re.split(r"[/\\]", path)[-1] for path in paths}
    counts = Counter(files.values())
    return {file: path for path, file in files.items() if counts[file] == 1}


def align(predictions: Predictions, references: References) -> Predictions:
    """Under the references' spelling of the ids."""
    if not (pairs := spellings(references.paragraphs, predictions.videos)):
        predictions = predictions.with_clips_joined(references.paragraphs)
        pairs = spellings(references.paragraphs, predictions.videos)
    if not pairs:
        raise InputError(
            f"{predictions.path} has no video in common with the references. It has {a_few(list(predictions.videos))}; "
            f"they have {a_few(list(references.paragraphs)) or 'no sentences'}. Is it the right split?"
        )
    known = {loosely_spelt(name): name for name in references.paragraphs}
    for name in sorted(predictions.videos.keys() - pairs.values()):
        if meant := known.get(loosely_spelt(name)):
            raise InputError(
                f"{predictions.path}: '{name}' would not be scored, though it is nearly the references' '{meant}'. "
                "Spell them alike, or take it out."
            )
    aligned = predictions.renamed(pairs)
    aligned.require_not_copied(references.paragraphs)
    if 2 * sum(not texts[0].isascii() for texts in references.paragraphs.values() if texts) > len(
        references.paragraphs
    ):
        require_spaces([each.text for events in aligned.videos.values() for each in events], predictions.path)
    return aligned


def warn_of_coverage(given: Predictions, aligned: Predictions, references: References, fate: str) -> None:
    videos, found = len(references.paragraphs), len(aligned.videos)
    if found < videos:
        logger.warning("%s covers %d of %d videos. The rest %s.", given.path, found, videos, fate)
    is_of_clips = not spellings(references.paragraphs, given.videos)
    if is_of_clips:
        logger.warning("%s: its ids name clips, which are joined into videos by their numbers.", given.path)
    if strangers := len((given.with_clips_joined(references.paragraphs) if is_of_clips else given).videos) - found:
        logger.warning("%s: %d of its videos are not in the references, and are not scored.", given.path, strangers)


def has_own_events(predictions: Predictions, annotated: Sequence[Mapping[str, Sequence[Event]]]) -> bool:
    """Whether its times are not those of any file of references. Without times, only the file itself can say."""
    is_annotated: list[bool] = []
    for name, events in predictions.videos.items():
        true = [(event.start, event.end) for file in annotated for event in file.get(name, ())]
        spans = [said.span for said in events if said.span]
        if true and spans and not set(spans) <= set(true):
            ours, theirs = (np.sort(each).clip(0) for each in (spans, true))
            is_annotated += (np.abs(ours[:, None] - theirs).max(2) <= _ROUNDING).any(1).tolist()
        elif true:
            is_annotated += [True] * len(spans)
    return predictions.is_automatic or is_annotated.count(False) > _A_FEW * len(is_annotated)


def needs_tokenising(paragraphs: Paragraphs, protocol: str) -> bool:
    """Whether sentences end like 'runs.', under the protocol that expects 'runs .'."""
    if protocol != "vltint":
        return False
    sentences = split_sentences(text for texts in paragraphs.values() for text in texts)
    return sum(bool(re.search(r"[^\s.]\.$", sentence)) for sentence in sentences) > _A_FEW * len(sentences)


def tokenised(paragraphs: Paragraphs) -> dict[str, list[str]]:
    return {name: list(map(as_tokens, split_sentences(texts))) for name, texts in paragraphs.items()}


def is_run_on(paragraphs: Paragraphs) -> bool:
    """Whether most paragraphs are one long text, with nothing to show where their sentences end."""
    long = (texts for texts in paragraphs.values() if len(texts) == 1 and texts[0].count(" ") >= _LONGEST_SENTENCE)
    return sum(len(split_sentences(texts)) == 1 for texts in long) > len(paragraphs) / 2


def require_spaces(texts: Sequence[str], where: object) -> None:
    """Every metric counts words, and in some scripts nothing shows where those end."""
    if sum(not text.isascii() and bool(_UNSPACED.search(text)) for text in texts) > _UNSPACED_SHARE * len(texts):
        raise InputError(
            f"{where}: its text has no spaces between words, so each clause would count as one word. "
            "Segment the predictions and the references alike, into words or characters, and use the coco protocol."
        )


def require_readable(references: References, protocol: str, where: str, remedy: str, warns: bool = True) -> None:
    """Refuses references of which the protocol drops most letters. `remedy` has {} for a protocol that keeps them."""
    require_spaces([text for texts in references.paragraphs.values() for text in texts], where)
    foreign = [(name, text) for name, texts in references.paragraphs.items() for text in texts if not text.isascii()]

    def letters(text: str) -> int:
        return sum(map(str.isalpha, text))

    kept = PROTOCOLS[protocol].reference
    shares = [(name, letters(kept(text)) / letters(text)) for name, text in foreign if letters(text)]
    emptied, count = [name for name, share in shares if share < 0.5], sum(map(len, references.paragraphs.values()))
    keeping = remedy.format("coco")
    if len(emptied) > _MOST_EMPTIED * count:
        raise InputError(
            f"{where}: the {protocol} protocol keeps only the letters a to z, which empties {len(emptied)} of {count} "
            f"references, such as those of {a_few(emptied)}. To keep every letter, {keeping}."
        )
    if warns and (emptied or sum(share < 1 for _, share in shares) > _A_FEW * count):
        damaged = emptied or [name for name, share in shares if share < 1]
        logger.warning(
            "%s: the %s protocol drops letters from the references of %s. To keep them, %s.",
            *(where, protocol, a_few(damaged), keeping),
        )
