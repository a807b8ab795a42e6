"""Rebuilds the bundled models and their cards from the open data sets."""
