"""From a decoder's name to the decoder."""

from vltint._base.plugins import check_arguments, load_subclass
from vltint.config.decoders import decoder_class_name
from vltint.config.model import ModelSettings
from vltint.models.decoders.base import Decoder


def decoder_class(settings: ModelSettings) -> type[Decoder]:
    what = f"The decoder '{settings.decoder}'"
    found = load_subclass(decoder_class_name(settings.decoder), Decoder, what, "vltint.decoders.Decoder")
    check_arguments(found, 1, settings.decoder_options, what)
    return found


def build_decoder(settings: ModelSettings) -> Decoder:
    return decoder_class(settings)(settings, **settings.decoder_options)
