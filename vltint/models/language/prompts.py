"""What the language model reads for an event, as token ids.

    Step 3 of 8, 20 s. Before: chop the onion; heat the oil. speech: ... then we [ add the onion ] and fry ... Step:

The brackets hold what is said during the event. The words around them fill whatever room is left, so every prompt has
one length and a batch needs no padding.
"""

from collections.abc import Sequence
from typing import Any

from vltint.data.batch import Batch

_HISTORY_SHARE = 4  # the paragraph so far gets a quarter of the tokens at most

Ids = list[int]


class Prompts:
    def __init__(self, tokenizer: Any, tokens: int, is_causal: bool) -> None:
        self._tokenizer, self._tokens = tokenizer, tokens
        special = tokenizer("")["input_ids"]  # those that the network expects round any text
        self._start = [each for each in special[:1] if each in (tokenizer.bos_token_id, tokenizer.cls_token_id)]
        self._end = self._ids(" Step:") + ([] if is_causal else special[len(self._start) :])

    def _ids(self, text: str) -> Ids:
        return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"] if text.strip() else []

    def of(self, batch: Batch, event: int, steps: int, earlier: Sequence[str]) -> Ids:
        """`steps` counts the video's events, and `earlier` has the sentences of those before this one."""
        seconds = "" if batch.times is None else f", {float(batch.times[event].diff()):.0f} s"
        ids = self._start + self._ids(f"Step {len(earlier) + 1} of {steps}{seconds}.")
        if earlier:
            history = self._ids(f" {'; '.join(sentence.rstrip('. ') for sentence in earlier)}.")
            ids += self._ids(" Before:") + history[-(self._tokens // _HISTORY_SHARE) :]
        # Streams with no words around go first, and leave what they do not need to the others.
        names = sorted(batch.texts, key=lambda name: name in batch.around)
        for number, name in enumerate(names):
            room = (self._tokens - len(ids) - len(self._end)) // (len(names) - number)
            ids += self._passage(batch, event, name, room)
        return ids + self._end

    def _passage(self, batch: Batch, event: int, stream: str, room: int) -> Ids:
        title, own = self._ids(f" {stream}:"), self._ids(f" {batch.texts[stream][event]}")
        if stream not in batch.around:  # such as scene words, of which the best come first
            return (title + own)[: max(room, 0)]
        opening, closing = self._ids(" ["), self._ids(" ]")
        room = max(room - len(title) - len(opening) - len(closing), 0)
        own = own[max(len(own) - room, 0) // 2 :][:room]
        spare, (words_before, words_after) = room - len(own), map(str.split, batch.around[stream][event])
        before = self._ids(" ".join(["", *_last(words_before, spare)]))
        after = self._ids(" ".join(["", *words_after[:spare]]))
        before = _last(before, max(spare // 2, spare - len(after)))
        return title + before + opening + own + closing + after[: spare - len(before)]


def _last(values: list, count: int) -> list:
    return values[max(len(values) - count, 0) :]
