"""Imports the user's encoders, decoders and loss terms, before any job runs."""

from vltint._base.errors import InputError
from vltint._workflow.job import Task
from vltint.losses import term_class
from vltint.models.decoders.build import decoder_class
from vltint.models.own_encoder import encoder_class


def run(task: Task, variants: str) -> None:
    for name in variants.split(","):
        variant = task.study.variants[name]
        for setting in variant.classes:
            try:
                if setting.startswith("loss.terms."):
                    term_class(variant.loss.terms[setting.removeprefix("loss.terms.")])
                else:
                    (encoder_class if setting == "model.encoder" else decoder_class)(variant.model)
            except InputError as error:
                raise InputError(f"variant {task.study.sweep_of(name)}, {setting}: {error}") from error
