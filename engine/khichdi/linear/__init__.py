"""The linear model on hashed n-grams. Nothing here imports torch."""
