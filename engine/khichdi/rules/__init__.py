"""A user's corrections to a trained model: phrases that force a class, and phrases that count as absent."""

from khichdi.compat.text_rules import TEXT_RULES_OF_OLD_WORD_RULES

# Two phrases are the same rule if this version gives them the same words. Each rule matches by a version of its own.
TEXT_RULES = TEXT_RULES_OF_OLD_WORD_RULES
