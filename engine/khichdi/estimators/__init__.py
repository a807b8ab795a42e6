"""Trained models as users hold them, and the model folder."""
