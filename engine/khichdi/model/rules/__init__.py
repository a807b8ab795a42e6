"""A user's corrections to a trained model: phrases that force a class, and phrases that count as absent."""

TEXT_RULES = 2  # of every rule, whichever version its model reads by. Saved rules match by it for ever
