"""Normalising, words with offsets, and cleaners."""
