"""Writing paragraphs: one cached beam search for every decoder. Greedy decoding is a beam of one."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from vltint._cuda import attention_without_cudnn
from vltint._errors import InputError
from vltint._progress import bar
from vltint.data.batch import Batch
from vltint.data.events import Event
from vltint.data.vocabulary import BOS, EOS, PAD, SPECIAL_TOKENS, Vocabulary
from vltint.features.loading import VideoSet, batches
from vltint.models.decoders.base import State, select, split_turns
from vltint.models.vltint import VLTinT

__all__ = ["generate"]

_SENTENCES_AT_ONCE = 32


@torch.no_grad()
@attention_without_cudnn()
def generate(model: VLTinT, batch: Batch, *, beam: int = 1, block_ngrams: int = 0) -> list[list[list[int]]]:
    """Writes a sentence for each event of `batch`, with a model in eval mode.

    A `beam` of 1 is greedy. With `block_ngrams`, no run of that many words stands twice in a paragraph.
    Returns word ids by video, in the order of the batch's examples, and by event; `Vocabulary.decode` spells them.
    Raises InputError for a `beam` below 1 or a negative `block_ngrams`.
    """
    if beam < 1 or block_ngrams < 0:
        raise InputError(f"beam ({beam}) must be 1 or more, and block_ngrams ({block_ngrams}) 0 or more.")
    paragraphs: list[list[list[int]]] = [[] for _ in batch.order]
    written = batch.video_tokens.new_zeros(batch.turns[0], 0)
    memory = None
    videos_by_turn = split_turns(model.video_rows(batch), batch.turns)
    for video, continuing in zip(videos_by_turn, [*batch.turns[1:], 0], strict=True):
        _, cache = model.decoder.read(video, memory)
        tokens = _search(model, cache, written, beam, block_ngrams)
        for place, sentence in zip(batch.order, tokens.tolist(), strict=False):
            paragraphs[place].append([word for word in sentence if word >= len(SPECIAL_TOKENS)])
        if continuing:
            running = slice(continuing)
            _, cache = model.decoder.extend(model.text_rows(tokens[running]), select(cache, running))
            memory = model.decoder.remember(cache)
            written = torch.cat([written[running], tokens[running]], dim=1)
    return paragraphs


def _search(model: VLTinT, cache: State, written: Tensor, beam: int, block_ngrams: int) -> Tensor:
    """Each video's best sentence (B, Lt), from [BOS] on. Beams compete on mean log-probability per token."""
    videos, device, slots = len(written), written.device, model.settings.text_slots
    first_beams = torch.arange(videos, device=device) * beam
    if beam > 1:
        copies = torch.arange(videos * beam, device=device) // beam
        cache, written = select(cache, copies), written[copies]
    tokens = written.new_full((videos * beam, 1), BOS)
    totals = torch.zeros(videos, beam, device=device)
    totals[:, 1:] = -torch.inf  # the beams start alike, so only one may branch
    lengths = torch.zeros(videos * beam, device=device)
    finished = torch.zeros(videos * beam, dtype=torch.bool, device=device)

    for slot in range(slots - 1):
        hidden, cache = model.decoder.extend(model.text_rows(tokens[:, -1:], slot), cache)
        scores = _allowed_scores(model.head(hidden[:, 0]), finished, written, tokens, block_ngrams)
        lengths = lengths + ~finished
        if beam == 1:
            words = scores.argmax(1)
        else:
            candidates = totals.view(-1, 1) + scores
            best = (candidates / lengths[:, None]).view(videos, -1).topk(beam).indices
            totals = candidates.view(videos, -1).gather(1, best)
            parents = (first_beams[:, None] + best // scores.shape[1]).flatten()
            words = (best % scores.shape[1]).flatten()
            cache, tokens, lengths, finished = select([cache, tokens, lengths, finished], parents)
        tokens = torch.cat([tokens, words[:, None]], dim=1)
        finished = finished | (words == EOS)
        # On a GPU, reading this flag would make the host wait at every word.
        if device.type == "cpu" and finished.all():
            break
    return F.pad(tokens[first_beams], (0, slots - tokens.shape[1]), value=PAD)


def _allowed_scores(logits: Tensor, finished: Tensor, written: Tensor, tokens: Tensor, block: int) -> Tensor:
    """Log-probabilities with barred tokens at -inf. A finished sentence can only be padded, at no cost."""
    ids = torch.arange(logits.shape[1], device=logits.device)
    barred = ids < len(SPECIAL_TOKENS)
    if block:
        barred = barred | _would_repeat(torch.cat([written, tokens], dim=1), block, len(ids))
    scores = logits.float().log_softmax(1).masked_fill(barred & (ids != EOS), -torch.inf)
    return torch.where(finished[:, None], torch.where(ids == PAD, 0.0, -torch.inf), scores)


def _would_repeat(paragraph: Tensor, size: int, vocabulary: int) -> Tensor:
    """(B, V): the words that would complete an n-gram which the paragraph already holds."""
    repeats = torch.zeros(len(paragraph), vocabulary, dtype=torch.bool, device=paragraph.device)
    if paragraph.shape[1] < size:
        return repeats
    ngrams = paragraph.unfold(1, size, 1)
    ending = paragraph[:, None, paragraph.shape[1] - size + 1 :]
    matches = ((ngrams[..., :-1] == ending) & (ending >= len(SPECIAL_TOKENS))).all(-1)
    return repeats.scatter_(1, ngrams[..., -1].masked_fill(~matches, PAD), True)


def caption_videos(model: VLTinT, videos: VideoSet, *, beam: int = 1, block_ngrams: int = 0) -> dict[str, list[Event]]:
    """Every event of every video, with the model's sentence."""
    # Videos with as many events as each other keep a batch full until its last turn.
    order = sorted(range(len(videos)), key=lambda index: len(videos.videos[index].events))
    size = max(_SENTENCES_AT_ONCE // beam, 1)
    groups = [order[start : start + size] for start in range(0, len(order), size)]
    loaded = batches(videos, groups, next(model.parameters()).device)
    paragraphs = {}
    for group, batch in zip(bar(groups, "caption", "batch"), loaded, strict=True):
        for index, sentences in zip(group, generate(model, batch, beam=beam, block_ngrams=block_ngrams), strict=True):
            video = videos.videos[index]
            paragraphs[video.id] = with_sentences(video.events, sentences, videos.lexicon.vocabulary)
    return {video.id: paragraphs[video.id] for video in videos.videos}


def with_sentences(events: Sequence[Event], sentences: list[list[int]], vocabulary: Vocabulary) -> list[Event]:
    return [Event(event.start, event.end, vocabulary.decode(ids)) for event, ids in zip(events, sentences, strict=True)]
