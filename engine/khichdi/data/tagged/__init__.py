"""Sentences with a tag for each word, and the files that hold them."""
