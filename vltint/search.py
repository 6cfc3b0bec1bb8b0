"""Writing paragraphs: one cached beam search for every decoder, and a short cut for TinT's greedy decoding."""

from collections.abc import Sequence

import torch
from torch import Tensor

from vltint._base.cuda import attention_without_cudnn
from vltint._base.errors import InputError
from vltint._base.progress import bar
from vltint.data.batch import Batch
from vltint.data.events import Event
from vltint.data.vocabulary import BOS, EOS, PAD, SPECIAL_TOKENS, Vocabulary
from vltint.features.loading import VideoSet, batches
from vltint.models.decoders.base import Rows, real_now_or_later, select
from vltint.models.decoders.tint import TinTDecoder
from vltint.models.decoders.tint_lockstep import LockstepWriter
from vltint.models.decoders.tint_writer import TinTWriter
from vltint.models.decoders.writer import CachedWriter, Writer
from vltint.models.layers import positions_of, take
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
    places = [place for count in batch.turns for place in batch.order[:count]]
    tokens = _sentences(model, model.video_rows(batch), batch.turns, beam, block_ngrams)
    for place, sentence in zip(places, tokens.tolist(), strict=True):
        paragraphs[place].append([word for word in sentence if word >= len(SPECIAL_TOKENS)])
    return paragraphs


def _sentences(model: VLTinT, video: Rows, turns: list[int], beam: int, block_ngrams: int) -> Tensor:
    """Each event's tokens (N, Lt), from [BOS] on."""
    decoder, slots = model.decoder, model.settings.text_slots
    writer: Writer
    if type(decoder) is not TinTDecoder:  # a subclass may read or extend in its own way
        writer = CachedWriter(decoder, video, turns, beam)
    elif beam > 1 or block_ngrams:
        writer = TinTWriter(decoder, video, turns, beam, slots)
    else:
        return _greedy_in_lockstep(model, LockstepWriter(decoder, video, turns, slots), turns)
    sentences, written = [], video.real.new_zeros(turns[0], 0, dtype=torch.long)
    for turn, continuing in enumerate([*turns[1:], 0]):
        writer.begin(turn)
        sentences.append(tokens := _search(model, writer, written, beam, block_ngrams))
        if continuing:
            writer.end(model.text_rows(tokens[:continuing]))
            written = torch.cat([written[:continuing], tokens[:continuing]], dim=1)
    return torch.cat(sentences)


def _greedy_in_lockstep(model: VLTinT, writer: LockstepWriter, turns: list[int]) -> Tensor:
    device, slots = writer.sets.device, model.settings.text_slots
    tokens = torch.full((sum(turns), slots), PAD, device=device)
    tokens[:, 0].fill_(BOS)
    finished = torch.zeros(len(tokens), dtype=torch.bool, device=device)
    # Under way are the open sentences, and the ended ones whose padding an open one recalls.
    under_way = open_rows = torch.arange(len(tokens), device=device)
    for slot in range(1, slots):
        hidden = writer.write(model.text_rows(take(tokens[:, slot - 1 : slot], under_way), slot - 1))
        events = under_way[open_rows]
        words = _allowed_scores(model.head(take(hidden, open_rows)), finished[events]).argmax(1)
        tokens[events, slot] = words
        finished = finished | (tokens[:, slot] == EOS)
        if slot % _words_between_looks(device):
            continue
        needed = real_now_or_later(~finished[:, None], turns)[:, 0]
        open_count, needed_count = torch.stack([(~finished).sum(), needed.sum()]).tolist()
        if not open_count:
            break
        if needed_count < len(under_way):
            writer.keep(staying := positions_of(needed[under_way], needed_count))
            under_way = under_way[staying]
        open_rows = positions_of(~finished[under_way], open_count)
    return tokens


def _search(model: VLTinT, writer: Writer, written: Tensor, beam: int, block_ngrams: int) -> Tensor:
    """Each video's best sentence (B, Lt), from [BOS] on. Beams compete on mean log-probability per token."""
    device, slots = written.device, model.settings.text_slots
    best_sentences = written.new_full((len(written), slots), PAD)
    videos = torch.arange(len(written), device=device)  # those that are under way
    written = written.repeat_interleave(beam, dim=0)
    tokens = written.new_full((len(written), 1), BOS)
    totals = torch.zeros(len(videos), beam, device=device)
    totals[:, 1:] = -torch.inf  # the beams start alike, so only one may branch
    lengths = torch.zeros(len(written), device=device)
    finished = torch.zeros(len(written), dtype=torch.bool, device=device)

    for slot in range(1, slots):
        hidden = writer.write(model.text_rows(tokens[:, -1:], slot - 1))
        logits, repeats = model.head(hidden), None
        if block_ngrams:
            repeats = _would_repeat(torch.cat([written, tokens], dim=1), block_ngrams, logits.shape[1])
        scores = _allowed_scores(logits, finished, repeats)
        lengths = lengths + ~finished
        if beam == 1:
            words = scores.argmax(1)
        else:
            candidates = totals.view(-1, 1) + scores
            best = (candidates / lengths[:, None]).view(len(videos), -1).topk(beam).indices
            totals = candidates.view(len(videos), -1).gather(1, best)
            first_beams = torch.arange(0, len(tokens), beam, device=device)
            parents = (first_beams[:, None] + best // scores.shape[1]).flatten()
            words = (best % scores.shape[1]).flatten()
            tokens, lengths, finished = select([tokens, lengths, finished], parents)
            writer.follow(parents)
        tokens = torch.cat([tokens, words[:, None]], dim=1)
        finished = finished | (words == EOS)
        if slot % _words_between_looks(device):
            continue
        is_open = ~finished.view(-1, beam).all(1)
        if not (count := int(is_open.sum())):
            break
        if count < len(videos):
            best_sentences[videos, : tokens.shape[1]] = tokens[::beam]
            staying = positions_of(is_open, count)
            sentences = (staying[:, None] * beam + torch.arange(beam, device=device)).flatten()
            videos, totals = select([videos, totals], staying)
            written, tokens, lengths, finished = select([written, tokens, lengths, finished], sentences)
            writer.keep(staying, sentences)
    best_sentences[videos, : tokens.shape[1]] = tokens[::beam]
    return best_sentences


def _words_between_looks(device: torch.device) -> int:
    """To see which sentences have ended, a GPU's host must wait for it."""
    return 1 if device.type == "cpu" else 4


def _allowed_scores(logits: Tensor, finished: Tensor, repeats: Tensor | None = None) -> Tensor:
    """Log-probabilities with barred tokens at -inf. A finished sentence can only be padded, at no cost."""
    ids = torch.arange(logits.shape[1], device=logits.device)
    barred = ids < len(SPECIAL_TOKENS)
    if repeats is not None:
        barred = barred | repeats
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
    groups = caption_groups(videos, beam)
    loaded = batches(videos, groups, next(model.parameters()).device)
    paragraphs = {}
    for group, batch in zip(bar(groups, "caption", "batch"), loaded, strict=True):
        for index, sentences in zip(group, generate(model, batch, beam=beam, block_ngrams=block_ngrams), strict=True):
            video = videos.videos[index]
            paragraphs[video.id] = with_sentences(video.events, sentences, videos.lexicon.vocabulary)
    return {video.id: paragraphs[video.id] for video in videos.videos}


def caption_groups(videos: VideoSet, beam: int) -> list[list[int]]:
    """Videos with as many events as each other keep a batch full until its last turn."""
    order = sorted(range(len(videos)), key=lambda index: len(videos.videos[index].events))
    size = max(_SENTENCES_AT_ONCE // beam, 1)
    return [order[start : start + size] for start in range(0, len(order), size)]


def with_sentences(events: Sequence[Event], sentences: list[list[int]], vocabulary: Vocabulary) -> list[Event]:
    return [Event(event.start, event.end, vocabulary.decode(ids)) for event, ids in zip(events, sentences, strict=True)]
