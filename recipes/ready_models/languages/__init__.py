"""`ready:languages`: a tagger of ten languages, from text that has no word tags."""
