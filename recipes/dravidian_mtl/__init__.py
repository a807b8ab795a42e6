"""Sentiment and offence in Kannada, Malayalam and Tamil comments, learned together (Hande et al.)."""
