"""The variant `pretrained-lm`: a fine-tuned Hugging Face language model."""
