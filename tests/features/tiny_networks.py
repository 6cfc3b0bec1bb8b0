"""Tiny networks with random weights, saved as each library saves a model."""

import json

import open_clip
import timm
import torch
import transformers as hf
from safetensors.torch import save_file
from timm.models import save_for_hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

_SIZE = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
_VISION = {**_SIZE, "image_size": 32, "patch_size": 8}
_WORDS = ["[PAD]", "[UNK]", "a", "dark", "light", "wall"]
_TEXT = {**_SIZE, "vocab_size": len(_WORDS), "max_position_embeddings": 8, "bos_token_id": 0, "eos_token_id": 2}
_SQUARE = {"height": 32, "width": 32}
_RESNET = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}


def _tokenizer():
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(_WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return hf.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]")


def _detector(classes):
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    backbone = hf.ResNetConfig(**_RESNET, out_features=["stage2"])
    config = hf.DetrConfig(backbone_config=backbone, num_queries=3, id2label=dict(enumerate(classes)), **sizes)
    model = hf.DetrForObjectDetection(config)
    model.class_labels_classifier.bias.data[0] = 9
    return model, hf.DetrImageProcessor(size={"shortest_edge": 48, "longest_edge": 96})


_TRANSFORMERS = {
    "siglip": lambda: (
        hf.SiglipModel(hf.SiglipConfig(text_config=_TEXT, vision_config=_VISION)),
        hf.SiglipImageProcessor(size=_SQUARE),
        _tokenizer(),
    ),
    "clip": lambda: (
        hf.CLIPModel(hf.CLIPConfig(text_config=_TEXT, vision_config=_VISION, projection_dim=12)),
        hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=_SQUARE),
        _tokenizer(),
    ),
    "vit": lambda: (hf.ViTModel(hf.ViTConfig(**_VISION)), hf.ViTImageProcessor(size=_SQUARE)),
    "resnet": lambda: (
        hf.ResNetForImageClassification(hf.ResNetConfig(**_RESNET, id2label={0: "Wall, barrier", 1: "door"})),
        hf.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=0.8),
    ),
    "detr": lambda: _detector(["person", "wall"]),
    "detr-of-cars": lambda: _detector(["car", "bus"]),
    "videomae": lambda: (
        hf.VideoMAEModel(hf.VideoMAEConfig(**_VISION, num_frames=4)),
        hf.VideoMAEImageProcessor(size={"shortest_edge": 32}, crop_size=_SQUARE),
    ),
    "timesformer": lambda: (
        hf.TimesformerModel(hf.TimesformerConfig(**_VISION, num_frames=3)),
        hf.VideoMAEImageProcessor(size={"shortest_edge": 32}, crop_size=_SQUARE),
    ),
    "bert": lambda: (hf.BertModel(hf.BertConfig(**_TEXT)), _tokenizer()),
}


def save_tiny(name, root):
    """Returns the setting that names it."""
    torch.manual_seed(0)
    folder = root / name
    folder.mkdir(exist_ok=True)
    if name in _TRANSFORMERS:
        for part in _TRANSFORMERS[name]():
            part.save_pretrained(folder)
        return f"transformers:{folder}"
    if name == "open_clip":
        config = {
            "embed_dim": 12,
            "vision_cfg": {"image_size": 32, "patch_size": 8, "layers": 1, "width": 16, "head_width": 8},
            "text_cfg": {"context_length": 8, "width": 16, "heads": 2, "layers": 1},
        }
        colours = {"mean": [0.2, 0.4, 0.6], "std": [0.3, 0.2, 0.1]}
        (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config, "preprocess_cfg": colours}))
        save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
        return f"open_clip:{folder}"
    save_for_hf(timm.create_model(name), folder, safe_serialization=True)
    return f"timm:{folder}"


def _sentence_tokenizer(words, **options):
    special = ["[PAD]", "[END]", "[UNK]", "<image>"]
    model = Tokenizer(models.WordLevel({word: index for index, word in enumerate([*special, *words])}, "[UNK]"))
    model.pre_tokenizer = pre_tokenizers.Whitespace()
    model.post_processor = processors.TemplateProcessing("$A [END]", special_tokens=[("[END]", 1)])
    return hf.PreTrainedTokenizerFast(tokenizer_object=model, pad_token="[PAD]", eos_token="[END]", **options)


def save_tiny_t5(folder, words):
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.1}
    config = hf.T5Config(vocab_size=len(words) + 4, pad_token_id=0, eos_token_id=1, decoder_start_token_id=0, **sizes)
    for part in (hf.T5ForConditionalGeneration(config), _sentence_tokenizer(words)):
        part.save_pretrained(folder)
    return str(folder)


def save_tiny_video_language_model(folder, words):
    torch.manual_seed(0)
    text = hf.LlamaConfig(**_SIZE, vocab_size=len(words) + 4, pad_token_id=0, eos_token_id=1)
    config = hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**_VISION), text_config=text, image_token_index=3, vision_feature_layer=-1
    )
    template = (
        "{% for part in messages[0].content %}{{ '<image>' if part.type == 'image' else part.text }} {% endfor %}"
    )
    processor = hf.LlavaProcessor(
        hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=_SQUARE),
        _sentence_tokenizer(words, extra_special_tokens={"image_token": "<image>"}),
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=template,
    )
    for part in (hf.LlavaForConditionalGeneration(config), processor):
        part.save_pretrained(folder)
    return str(folder)


def save_tiny_gpt(folder, words):
    torch.manual_seed(0)
    config = hf.GPT2Config(
        vocab_size=len(words) + 4, n_embd=32, n_layer=1, n_head=8, initializer_range=0.1, bos_token_id=1, eos_token_id=1
    )
    for part in (hf.GPT2LMHeadModel(config), _sentence_tokenizer(words)):
        part.save_pretrained(folder)
    return str(folder)


def save_tiny_whisper(folder, says, hears_speech=True):
    """Whatever the sound, it says these words in the first two seconds of each window."""
    torch.manual_seed(0)
    special = ["<|endoftext|>", "<|startoftranscript|>", "<|nospeech|>", "<|notimestamps|>"]
    stamps = [f"<|{0.02 * step:.2f}|>" for step in range(1501)]
    tokens = [*(f"Ġ{word}" for word in says), *special, *stamps]
    end, start, silence, untimed, zero = range(len(says), len(says) + 5)
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    ids = {"bos_token_id": end, "eos_token_id": end, "pad_token_id": end, "decoder_start_token_id": start}
    heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "tie_word_embeddings": False}
    config = hf.WhisperConfig(vocab_size=len(tokens), begin_suppress_tokens=None, **sizes, **ids, **heads)
    model = hf.WhisperForConditionalGeneration(config)
    with torch.no_grad():  # so that the position alone picks each token
        for parameter in (*model.model.decoder.layers.parameters(), *model.model.decoder.embed_tokens.parameters()):
            parameter.zero_()
        model.model.decoder.embed_positions.weight.copy_(torch.eye(448, 32))
        model.proj_out.weight.zero_()
        for position, token in enumerate([zero, *range(len(says)), zero + 100, end]):
            model.proj_out.weight[token, position] = 9
        model.proj_out.weight[silence, 0] = 0 if hears_speech else 12
    model.generation_config = hf.GenerationConfig(
        no_timestamps_token_id=untimed, is_multilingual=False, max_length=32, **ids
    )
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = hf.WhisperTokenizer(vocab=vocabulary, merges=[], additional_special_tokens=special[1:])
    for part in (model, hf.WhisperProcessor(hf.WhisperFeatureExtractor(), tokenizer)):
        part.save_pretrained(folder)
    return f"transformers:{folder}"
