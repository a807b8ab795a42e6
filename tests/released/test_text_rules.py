"""Versions 1 and 2 of the text rules, faults and all: released models were trained on these tokens.

A model wrote the texts. Commits 248b2cc and 28f634f wrote their tokens, which are never regenerated.
"""

import pytest

from tests.released.private import sound_keys_by_version_2, tokenize_by_version, tokens_with_punctuation

each_version = pytest.mark.parametrize(("text_rules", "release"), [(1, "released"), (2, "released-2")])


@each_version
def test_tokens_and_offsets_are_as_released(fixtures, records, text_rules, release):
    stored = {row["text"]: row["tokens"] for row in records(fixtures / release / "tokens.jsonl")}
    found = {text: [[word, word.start, word.end] for word in tokenize_by_version(text, text_rules)] for text in stored}
    assert found == stored


@each_version
def test_punctuation_is_read_as_released(fixtures, records, text_rules, release):
    stored = {row["text"]: row["with_punctuation"] for row in records(fixtures / release / "tokens.jsonl")}
    assert dict(zip(stored, tokens_with_punctuation(list(stored), text_rules), strict=True)) == stored


def test_sound_keys_are_as_released(released_2, records):
    for row in records(released_2 / "tokens.jsonl"):
        tokens = [token for token, _, _ in row["tokens"]]
        keys = [key or token for token, key in zip(tokens, sound_keys_by_version_2(tokens), strict=True)]
        assert " ".join(keys) == row["sound_key"], row["text"]
