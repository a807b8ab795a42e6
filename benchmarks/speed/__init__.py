"""How fast khichdi is."""
