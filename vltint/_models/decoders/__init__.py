"""Decoders: how the sentences of one video come to know of each other."""

import importlib

from vltint._config.components import DECODERS, ModelSettings
from vltint._errors import InputError
from vltint._models.decoders.base import Decoder


def build_decoder(settings: ModelSettings) -> Decoder:
    module_name, _, class_name = DECODERS.get(settings.decoder, settings.decoder).partition(":")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"The decoder '{settings.decoder}' cannot be imported: {error}. Put its folder on PYTHONPATH."
        ) from error
    decoder_class = getattr(module, class_name, None)
    if not (isinstance(decoder_class, type) and issubclass(decoder_class, Decoder)):
        raise InputError(f"The decoder '{settings.decoder}' is not a subclass of vltint.decoders.Decoder.")
    return decoder_class(settings, **settings.decoder_options)
