"""From a decoder's name to the decoder."""

import importlib

from vltint._errors import InputError
from vltint.config.decoders import decoder_class_name
from vltint.config.model import ModelSettings
from vltint.models.decoders.base import Decoder


def build_decoder(settings: ModelSettings) -> Decoder:
    module_name, _, class_name = decoder_class_name(settings.decoder).partition(":")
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
