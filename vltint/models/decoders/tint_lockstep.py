"""Writing all of a batch's sentences at once with TinT.

A word's row recalls only the rows in its own slot of earlier events, and video rows see no words. So where a word
is final once chosen, as in greedy decoding, no sentence need wait for the end of the one before.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from vltint.data.batch import ABSENT
from vltint.models.decoders.base import Rows
from vltint.models.decoders.tint import TinTDecoder, earlier_rows
from vltint.models.decoders.tint_writer import TinTWriter, may_wait
from vltint.models.layers import take


class LockstepWriter:
    def __init__(self, decoder: TinTDecoder, video: Rows, turns: list[int], text_slots: int) -> None:
        reader = TinTWriter(decoder, video, turns, beam=1, text_slots=0)
        self.layers, self.visible = reader.layers, video.real
        events, slots, width = video.values.shape
        pasts = [video.values.new_zeros(events, slots + text_slots, 2 * width) for _ in self.layers]
        for turn in range(len(turns)):
            reader.begin(turn)
            for layer, past in zip(self.layers, pasts, strict=True):
                past.split(turns)[turn][:, : reader.width] = layer.video
        for layer, past in zip(self.layers, pasts, strict=True):
            layer.past = past
            layer.make_room(events)  # from here on, for one slot's rows
        self.sets = earlier_rows(torch.arange(events, device=video.real.device), torch.Size([events, 1]), turns)[:, :-1]

    def write(self, words: Rows) -> Tensor:
        """The outputs (events, D) for one more row of each event. An ended sentence goes on with padding."""
        self.visible = torch.cat([self.visible, words.real], dim=1)
        rows, mask = words.values[:, 0], self.visible[:, None, None, :]
        for layer in self.layers:
            hidden = layer.append(rows, mask)
            layer.store(hidden, slice(len(hidden)))
            rows = layer.outer(hidden, self.sets, may_wait=may_wait(hidden.device))
        return rows

    def keep(self, events: Tensor) -> None:
        """Goes on with only these of the events that are under way. With each, they hold its earlier ones."""
        places = torch.full_like(self.visible[:, 0], ABSENT, dtype=torch.long)
        places[events] = torch.arange(len(events), device=events.device)
        self.sets = F.pad(places, (1, 0), value=ABSENT)[take(self.sets, events) + 1]
        self.visible = take(self.visible, events)
        for layer in self.layers:
            layer.past = take(layer.past, events)
