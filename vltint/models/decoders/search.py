"""Writing sentences: one cached search for every decoder, and a short cut where TinT can write them all at once."""

from typing import Protocol

import torch
from torch import Tensor, nn

from vltint._base.cuda import attention_without_cudnn
from vltint.config.decoding import DecodingSettings
from vltint.config.model import ModelSettings
from vltint.data.batch import Batch
from vltint.data.vocabulary import BOS, EOS, PAD, SPECIAL_TOKENS
from vltint.models.decoders.base import Decoder, Rows, real_now_or_later, select
from vltint.models.decoders.tint import TinTDecoder
from vltint.models.decoders.tint_lockstep import LockstepWriter
from vltint.models.decoders.tint_writer import TinTWriter
from vltint.models.decoders.writer import CachedWriter, Writer
from vltint.models.layers import positions_of, take


class Model(Protocol):
    """What the search needs of VLTinT."""

    settings: ModelSettings
    decoder: Decoder
    head: nn.Sequential

    def video_rows(self, batch: Batch) -> Rows: ...

    def text_rows(self, tokens: Tensor, first_slot: int = 0) -> Rows: ...


def words_in(tokens: Tensor) -> list[list[int]]:
    return [[word for word in sentence if word >= len(SPECIAL_TOKENS)] for sentence in tokens.tolist()]


@torch.no_grad()
@attention_without_cudnn()
def sentence_tokens(model: Model, batch: Batch, decoding: DecodingSettings) -> Tensor:
    """Each event's tokens (N, Lt), from [BOS] on."""
    decoder, slots = model.decoder, model.settings.text_slots
    video, turns, beam = model.video_rows(batch), batch.turns, decoding.beam
    writer: Writer
    if type(decoder) is not TinTDecoder:  # a subclass may read or extend in its own way
        writer = CachedWriter(decoder, video, turns, beam)
    elif beam > 1 or decoding.block_ngrams:
        writer = TinTWriter(decoder, video, turns, beam, slots)
    else:
        return _in_lockstep(model, LockstepWriter(decoder, video, turns, slots), turns, decoding)
    sentences, written = [], video.real.new_zeros(turns[0], 0, dtype=torch.long)
    for turn, continuing in enumerate([*turns[1:], 0]):
        writer.begin(turn)
        sentences.append(tokens := _search(model, writer, written, decoding))
        if continuing:
            writer.end(model.text_rows(tokens[:continuing]))
            written = torch.cat([written[:continuing], tokens[:continuing]], dim=1)
    return torch.cat(sentences)


def _in_lockstep(model: Model, writer: LockstepWriter, turns: list[int], decoding: DecodingSettings) -> Tensor:
    device, slots = writer.sets.device, model.settings.text_slots
    tokens = torch.full((sum(turns), slots), PAD, device=device)
    tokens[:, 0].fill_(BOS)
    finished = torch.zeros(len(tokens), dtype=torch.bool, device=device)
    # Under way are the open sentences, and the ended ones whose padding an open one recalls.
    under_way = open_rows = torch.arange(len(tokens), device=device)
    for slot in range(1, slots):
        hidden = writer.write(model.text_rows(take(tokens[:, slot - 1 : slot], under_way), slot - 1))
        events = under_way[open_rows]
        words = _pick(_allowed_scores(model.head(take(hidden, open_rows)), finished[events]), decoding)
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


def _search(model: Model, writer: Writer, written: Tensor, decoding: DecodingSettings) -> Tensor:
    """Each video's best sentence (B, Lt), from [BOS] on. By default, beams compete on mean log-probability."""
    device, slots = written.device, model.settings.text_slots
    beam, block_ngrams = decoding.beam, decoding.block_ngrams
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
            words = _pick(scores, decoding)
        else:
            candidates = totals.view(-1, 1) + scores
            best = (candidates / lengths[:, None] ** decoding.length_penalty).view(len(videos), -1).topk(beam).indices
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


def _pick(scores: Tensor, decoding: DecodingSettings) -> Tensor:
    """(B, V) -> (B,): the likeliest word, or one that is drawn."""
    if not decoding.samples:
        return scores.argmax(1)
    ranked, words = scores.topk(min(decoding.top_k or scores.shape[1], scores.shape[1]))
    shares = ((ranked - ranked[:, :1]) / (decoding.temperature or 1)).softmax(1)
    if decoding.top_p:  # the word that reaches top_p is the last that is kept
        shares = shares.masked_fill(shares.cumsum(1) - shares >= decoding.top_p, 0)
    return words.gather(1, shares.multinomial(1))[:, 0]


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
