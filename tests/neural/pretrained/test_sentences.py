import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from khichdi.neural.pretrained import sentences
from khichdi.neural.pretrained.sentences import SentenceEncoder, packed
from tests.tiny_checkpoints import write_published_bert

PASSAGES = [["kill", "you"], [], ["तेरी", "killing", "i'm"], ["abc"] * 200]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return write_published_bert(tmp_path_factory.mktemp("published"))


@pytest.fixture(scope="module")
def encoder(published):
    return SentenceEncoder.of_checkpoint(published, is_wanted=bool, depth=2)


def largest_difference_from_transformers(encoder, published):
    reference = transformers.AutoModel.from_pretrained(published)
    framed = [encoder.pieces.framed(words, 40) for words in PASSAGES]
    with torch.no_grad():
        by_passage = [reference(torch.tensor([pieces]), output_hidden_states=True).hidden_states for pieces in framed]
    expected = torch.cat([torch.cat(states) for states in by_passage], dim=1)
    return (torch.stack(encoder.states(packed(framed))) - expected).abs().max()


def test_before_rounding_its_states_equal_those_of_transformers(published, monkeypatch):
    monkeypatch.setattr(sentences, "quantise", lambda rows, largest: (rows, torch.ones(len(rows))))
    monkeypatch.setattr(sentences, "quantise_layers", lambda network: None)
    encoder = SentenceEncoder.of_checkpoint(published, is_wanted=bool, depth=2)
    assert largest_difference_from_transformers(encoder, published) < 1e-5


def test_rounding_to_bytes_moves_them_little(encoder, published):
    assert largest_difference_from_transformers(encoder, published) < 0.06


@given(st.lists(st.text("kilngyou'तेरी", min_size=1, max_size=12), max_size=4))
def test_words_are_cut_as_bert_cuts_them(encoder, words):
    reference = Tokenizer(models.WordPiece(encoder.pieces.rows, unk_token="[UNK]"))
    reference.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    assert encoder.pieces.framed(words, 100)[1:-1] == reference.encode(" ".join(words)).ids


def test_an_unknown_character_costs_a_word_nothing_else(encoder):
    assert encoder.pieces.framed(["жkillжing", "🖕"], 9) == encoder.pieces.framed(["killing"], 9)


def test_a_vector_is_the_same_alone_and_in_any_batch(encoder):
    alone = np.vstack([encoder.vectors([words], layers=[1, 2]) for words in PASSAGES])
    assert np.array_equal(encoder.vectors(PASSAGES * 7, layers=[1, 2]), np.tile(alone, (7, 1)))
    assert encoder.vectors([], layers=[1]).shape == (0, 32)
