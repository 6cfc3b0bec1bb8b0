"""The training objective: a model's loss, the contrastive loss, a self-critical one, and any term of your own."""

import math
from abc import ABC, abstractmethod

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn

from vltint._base.errors import InputError
from vltint._base.plugins import load_subclass
from vltint.config.model import ModelSettings
from vltint.config.training import LossSettings, TermSettings
from vltint.data.batch import Batch
from vltint.models.base import CaptionModel, Outputs
from vltint.models.self_critical import Reward, self_critical_losses
from vltint.models.vltint import caption_losses

__all__ = ["Objective", "Reward", "Term", "caption_losses"]


class Term(nn.Module, ABC):
    """A loss term of your own. Its parameters are trained, and are no part of the saved model."""

    def __init__(self, settings: ModelSettings, sentence_width: int) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, model: CaptionModel, batch: Batch, outputs: Outputs) -> Tensor:
        """Returns a scalar, from a batch with sentences. `outputs` is VLTinT's, and None for any other model."""


def term_class(settings: TermSettings) -> type[Term]:
    what = f"The loss term '{settings.term}'"
    return load_subclass(settings.term, Term, what, "vltint.losses.Term", 2, settings.options)


class Objective(nn.Module):
    """Wraps a model with the parameters that only training needs.

    `sentence_width` is that of the examples' `sentence_vectors`, which only the contrastive term reads.
    That term needs VLTinT's embedding of each event, so other models go without it.
    `settings.self_critical` needs a `reward`.
    """

    def __init__(
        self, model: CaptionModel, settings: LossSettings, sentence_width: int, reward: Reward | None = None
    ) -> None:
        super().__init__()
        self.model, self.settings, self.reward = model, settings, reward
        if settings.self_critical and reward is None:
            raise InputError("loss.self_critical needs a reward. Give the Objective a vltint.losses.Reward.")
        self._is_contrastive = bool(settings.contrastive_weight) and model._embeds_events
        if self._is_contrastive:
            self.event_projection = nn.Linear(model.settings.width, sentence_width, bias=False)
            self.log_scale = nn.Parameter(torch.tensor(math.log(1 / 0.07)))
            nn.init.normal_(self.event_projection.weight, std=0.02)
        self.terms = nn.ModuleList(
            term_class(term)(model.settings, sentence_width, **term.options)
            for term in settings.weighted_terms.values()
        )

    def forward(self, batch: Batch, counts: bool = True) -> dict[str, Tensor]:
        """Returns scalars: `loss`, which is the total, `caption_loss` and, if they have weight, `contrastive_loss`
        and `<name>_loss` for each term of your own. Self-critical training adds `self_critical_loss` and `reward`.

        Under DDP, their mean over ranks is the loss of the global batch.
        A rank with no video of its own passes another's, with `counts` false.
        """
        caption, outputs = self.model._teach(batch, self.settings, self._is_contrastive or bool(self.terms))
        if not isinstance(caption, Tensor) or caption.ndim > 1:
            raise InputError(f"{type(self.model).__name__}.loss must return a scalar, or a loss for each token.")
        per_item = caption.float() if caption.ndim else caption.float().expand(sum(batch.turns))
        losses = {"caption_loss": _global_mean(per_item if counts else per_item[:0])}
        total = losses["caption_loss"]
        if self._is_contrastive:
            events = slice(None if counts else 0)
            losses["contrastive_loss"] = _global_mean(self._contrastive_losses(outputs.events, batch, events))
            total = total + self.settings.contrastive_weight * losses["contrastive_loss"]
        if (stage := self.settings.self_critical) and self.reward:
            sampled = self_critical_losses(self.model, batch, self.reward, stage.samples)
            losses["self_critical_loss"], losses["reward"] = (_global_mean(x if counts else x[:0]) for x in sampled)
            total = stage.likelihood_weight * total + losses["self_critical_loss"]
        for (name, term), module in zip(self.settings.weighted_terms.items(), self.terms, strict=True):
            value = module(self.model, batch, outputs)
            if not isinstance(value, Tensor) or value.ndim:
                raise InputError(f"The loss term '{term.term}' must give a tensor with no axes. Take its mean.")
            losses[f"{name}_loss"] = _global_mean(value.float().expand(len(batch.order) if counts else 0))
            total = total + term.weight * losses[f"{name}_loss"]
        return {"loss": total, **losses}

    def _contrastive_losses(self, embeddings: Tensor, batch: Batch, events: slice) -> Tensor:
        assert batch.sentence_ids is not None and batch.sentence_vectors is not None
        local_ids = batch.sentence_ids[events]
        # The sentence vectors are constants, so gathering them needs no gradient across ranks.
        (ids, sentences), offset = _gather([local_ids, batch.sentence_vectors[events]])
        with torch.autocast(embeddings.device.type, enabled=False):
            projected = F.normalize(self.event_projection(embeddings[events].float()), dim=-1)
            logits = self.log_scale.exp() * projected @ F.normalize(sentences, dim=-1).T
        targets = offset + torch.arange(len(local_ids), device=ids.device)
        twins = (local_ids[:, None] == ids) & (targets[:, None] != torch.arange(len(ids), device=ids.device))
        return F.cross_entropy(logits.masked_fill(twins, -torch.inf), targets, reduction="none")


def _global_mean(losses: Tensor) -> Tensor:
    if not dist.is_initialized():
        return losses.mean()
    count = torch.full((), len(losses), device=losses.device)
    dist.all_reduce(count)
    return losses.sum() * dist.get_world_size() / count


def _gather(tensors: list[Tensor]) -> tuple[list[Tensor], int]:
    """Every rank's rows of tensors of one length, and where this rank's begin."""
    if not dist.is_initialized():
        return tensors, 0
    lengths = torch.zeros(dist.get_world_size(), dtype=torch.long, device=tensors[0].device)
    lengths[dist.get_rank()].fill_(len(tensors[0]))
    dist.all_reduce(lengths)
    sizes = lengths.tolist()
    offset = sum(sizes[: dist.get_rank()])
    gathered = [rows.new_zeros(sum(sizes), *rows.shape[1:]) for rows in tensors]
    for everyone, rows in zip(gathered, tensors, strict=True):
        everyone[offset : offset + len(rows)] = rows
        dist.all_reduce(everyone)
    return gathered, offset
