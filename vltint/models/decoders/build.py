"""From a decoder's name to the decoder."""

from vltint._plugins import load_subclass
from vltint.config.decoders import decoder_class_name
from vltint.config.model import ModelSettings
from vltint.models.decoders.base import Decoder


def build_decoder(settings: ModelSettings) -> Decoder:
    name, what = decoder_class_name(settings.decoder), f"The decoder '{settings.decoder}'"
    return load_subclass(name, Decoder, what, "vltint.decoders.Decoder")(settings, **settings.decoder_options)
