"""Starring the words that make a flagged comment abusive, for any model."""
