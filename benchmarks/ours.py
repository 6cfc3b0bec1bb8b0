"""Our model at the paper's size, ready to be timed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode
from workload import FEATURE_WIDTH, TEXT_WIDTH, TRAINING_STEPS

from vltint._base.cuda import in_bf16
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings, TrainingSettings
from vltint.data.batch import ABSENT, Example, collate
from vltint.data.vocabulary import EOS
from vltint.losses import Objective
from vltint.models.ham import HybridAttention
from vltint.models.vltint import Sizes, VLTinT
from vltint.search import generate
from vltint.training.optimiser import Optimiser

VARIANTS = {
    "vltint": (ModelSettings(), LossSettings()),
    "released": (ModelSettings(attention="soft"), LossSettings(repetition_weight=0, contrastive_weight=0)),
}
IN_BF16 = "released_bf16"  # not like for like, since the authors' model stays in float32


class Ours:
    def __init__(self, variant: str, examples: Sequence[Example], vocabulary_size: int, **sizes: int) -> None:
        settings, loss = VARIANTS["released" if variant == IN_BF16 else variant]
        settings = settings.model_copy(update=sizes)
        self.model = VLTinT(settings, Sizes(FEATURE_WIDTH, FEATURE_WIDTH, TEXT_WIDTH, vocabulary_size, vocabulary_size))
        self.objective = Objective(self.model, loss, TEXT_WIDTH)
        self.optimiser = Optimiser(self.objective, TrainingSettings(cpu_bf16=variant == IN_BF16), TRAINING_STEPS)
        self.batch, self.is_bf16 = collate(examples), variant == IN_BF16
        self.lengths = [[len(words) for words in example.words or ()] for example in examples]

    def forward(self) -> Tensor:
        return self.objective.train()(self.batch)["loss"]

    def train(self) -> None:
        self.optimiser.step(self.batch)

    def warm_up_decoding(self) -> None:
        self.decode()

    def decode(self) -> None:
        """Decodes greedily, with [EOS] forced at each reference's length and barred before it."""
        order, turns = self.batch.order, self.batch.turns
        lengths = torch.tensor(
            [self.lengths[video][turn] for turn, count in enumerate(turns) for video in order[:count]]
        )
        endings = (lengths[lengths >= step] == step for step in range(int(lengths.max()) + 1))

        def force_length(module: Any, inputs: Any, logits: Tensor) -> None:
            logits[:, EOS] = torch.where(next(endings), 1e4, -1e4)

        with self.model.head.register_forward_hook(force_length), in_bf16(torch.device("cpu"), False, self.is_bf16):
            paragraphs = generate(self.model.eval(), self.batch)
        if [[len(sentence) for sentence in paragraph] for paragraph in paragraphs] != self.lengths:
            raise RuntimeError("the decoded sentences do not have the reference lengths")

    def forward_gflop(self) -> float:
        with FlopCounterMode(display=False) as counter:
            self.forward()
        return counter.get_total_flops() / 1e9

    def kept_shares(self) -> dict[str, float]:
        """The share of members that each use of HAM keeps."""
        counts: dict[str, Tensor] = defaultdict(lambda: torch.zeros(2))

        def count(use: str, module: Any, inputs: tuple[Tensor, ...], output: tuple[Tensor, Tensor]) -> None:
            counts[use] += torch.stack([output[1].sum(), (inputs[1] != ABSENT).sum()])

        hooks = [
            module.register_forward_hook(partial(count, name.rpartition(".")[2].replace("recall", "memory")))
            for name, module in self.model.named_modules()
            if isinstance(module, HybridAttention)
        ]
        with torch.no_grad():
            self.forward()
        for hook in hooks:
            hook.remove()
        return {use: float(kept / members) for use, (kept, members) in counts.items()}
