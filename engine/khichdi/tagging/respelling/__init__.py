"""Writing romanised Indic words in their own script. Nothing here imports torch."""
