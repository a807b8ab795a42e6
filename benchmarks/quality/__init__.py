"""How accurate khichdi is."""
