"""Version 1 of the text rules, faults and all: released models were trained on these tokens.

A model wrote the texts. Commit 248b2cc wrote their tokens, which are never regenerated.
"""

from tests.released.private import tokenize_by_version_1, tokens_with_punctuation


def test_tokens_and_offsets_are_as_released(records):
    stored = {row["text"]: row["tokens"] for row in records("tokens.jsonl")}
    assert {text: [[word, word.start, word.end] for word in tokenize_by_version_1(text)] for text in stored} == stored


def test_punctuation_is_read_as_released(records):
    stored = {row["text"]: row["with_punctuation"] for row in records("tokens.jsonl")}
    assert dict(zip(stored, tokens_with_punctuation(list(stored)), strict=True)) == stored
