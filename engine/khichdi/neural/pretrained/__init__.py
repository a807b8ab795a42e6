"""Hugging Face and CharacterBERT checkpoints as embedders and encoders."""
