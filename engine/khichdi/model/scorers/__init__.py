"""The scorers, one file each. `model/scorer.py` has their registry."""
