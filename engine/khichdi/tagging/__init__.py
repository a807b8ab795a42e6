"""The word tagger, and its tags as an input to a classifier."""
