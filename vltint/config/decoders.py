"""The built-in decoders by name. They stand apart from the model's schema, so that adding one retrains nothing."""

DECODERS = {
    "tint": "vltint.models.decoders.tint:TinTDecoder",
    "rnn": "vltint.models.decoders.rnn:RNNDecoder",
    "no-memory": "vltint.models.decoders.no_memory:NoMemoryDecoder",
    "vanilla": "vltint.models.decoders.vanilla:VanillaDecoder",
    "xl": "vltint.models.decoders.xl:XLDecoder",
    "xlrg": "vltint.models.decoders.xl:XLRGDecoder",
}


def decoder_class_name(decoder: str) -> str:
    """`module:Class`, of a built-in decoder or of the user's own."""
    return DECODERS.get(decoder, decoder)
