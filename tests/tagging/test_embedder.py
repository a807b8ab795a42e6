from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import khichdi
from khichdi import Classifier, InputError
from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import PackedBatch
from khichdi.neural.pretrained.pieces import PieceEmbedder, Pieces
from khichdi.settings import TagMode
from khichdi.tagging.embedder import TaggedEmbedder, Tagging
from recipes.lid_augmentation.tags import taggings
from tests.tiny_checkpoints import tokenizer_for

WORDS = ["hi", "en", "yaar", "watch"]


class ByLength:
    tags = ("HI", "EN")

    def tag_tokens(self, sentences):
        return [[len(word) % 2 if word.isalpha() else None for word in words] for words in sentences]


def vectors(mode, words):
    torch.manual_seed(0)
    embedder = TaggedEmbedder(WordEmbedder(words=WORDS, dim=4), Tagging(ByLength(), mode), window=9, dim=4)
    return embedder(PackedBatch.of(embedder.encode([words])))


def test_the_modes_arrange_words_and_tags():
    words = ["yaar", "!", "watch"]
    interleaved = vectors("interleaved", words)
    assert torch.equal(vectors("adjacent", words), interleaved[[0, 2, 3, 1, 4]])
    assert torch.equal(vectors("embedding", words), interleaved[[0, 2, 3]])


@pytest.mark.parametrize("mode", get_args(TagMode))
def test_the_ready_tagger_serves_every_mode(mode):
    tagging = Tagging(khichdi.load("ready:languages").model_, mode)
    embedder = TaggedEmbedder(WordEmbedder(words=WORDS, dim=4), tagging, window=9, dim=4)
    (text,) = embedder.encode([["yaar", "watch"]])
    assert len(text.bag_sizes) == (2 if mode == "embedding" else 4)


def test_a_tag_is_not_the_word_that_spells_it():
    word, tag = vectors("interleaved", ["hi"])
    assert not torch.allclose(word, tag)
    assert torch.equal(tag, vectors("interleaved", ["yaar"])[1])


def test_only_literal_tags_go_through_an_uncased_tokenizer():
    tokenizer = tokenizer_for(WORDS, uncased=True)
    inner = PieceEmbedder(pieces=Pieces(tokenizer), table=torch.randn(len(tokenizer), 4))
    for tagger, is_literal in ((ByLength(), False), (taggings(ByLength())["literal-interleaved"][0], True)):
        embedder = TaggedEmbedder(inner, Tagging(tagger, "interleaved"), window=9, dim=4)
        assert torch.equal(*embedder(PackedBatch.of(embedder.encode([["hi"]])))) == is_literal


@given(st.lists(st.text("ab", min_size=1, max_size=12), max_size=30), st.sampled_from(["interleaved", "adjacent"]))
def test_no_cut_parts_a_word_from_its_tag(words, mode):
    tokenizer = tokenizer_for(["x"])
    inner = PieceEmbedder(pieces=Pieces(tokenizer), table=torch.zeros(len(tokenizer), 4))
    (text,) = TaggedEmbedder(inner, Tagging(ByLength(), mode), window=9, dim=4).encode([words])
    word_starts, found = tokenizer.convert_tokens_to_ids(["a", "b"]), 0
    for window in text.windows(9):
        is_tag = window.bag_sizes == 1
        firsts = window.pieces[window.bag_sizes.cumsum() - window.bag_sizes]
        assert len(is_tag) <= 9
        assert is_tag.sum() == np.isin(firsts[~is_tag], word_starts).sum()
        found += is_tag.sum()
    assert found == len(words)
    assert np.array_equal(text.opening(9).pieces, text.windows(9)[0].pieces)


@pytest.mark.filterwarnings("ignore:.*one class only")
@pytest.mark.parametrize("mode", get_args(TagMode))
@pytest.mark.parametrize(("backbone", "sharing"), [(None, "hard"), ("characters", "hard"), ("bert", "soft")])
def test_a_classifier_keeps_its_tagger(comments, tagger, tiny_checkpoint, tmp_path, mode, backbone, sharing):
    texts, moods, topics = zip(*comments, strict=True)
    backbone = tiny_checkpoint("bert") if backbone == "bert" else backbone
    model = Classifier(backbone=backbone, sharing=sharing, tagger=tagger, tags=mode, epochs=2, device="cpu")
    model = clone(model).fit(texts, {"mood": moods, "topic": topics})
    model.save(tmp_path)
    loaded, odd = khichdi.load(tmp_path), ["", "hi HI 😂", "mast khana " * 200]
    assert np.array_equal(loaded.predict_proba(odd)["topic"], model.predict_proba(odd)["topic"])
    assert loaded.tags == mode
    assert loaded.tagger.predict([["yaar", "to", "nahi"]]) == [["HI"] * 3]


def test_the_tagger_reads_words_as_they_were_written():
    tagger = khichdi.Tagger(device="cpu").fit([["yaar", "Yaar"], ["Yaar", "yaar"]], [["HI", "NE"], ["NE", "HI"]])
    embedder = TaggedEmbedder(WordEmbedder(words=[], dim=4), Tagging(tagger.model_, "embedding"), window=9, dim=4)
    assert [each.pieces.tolist() for each in embedder.read(["Yaar, yaar", ""])] == [[2, 0, 1], []]


def test_each_tag_learns_a_vector_from_its_own_words():
    embedder = TaggedEmbedder(WordEmbedder(words=[], dim=4), Tagging(ByLength(), "embedding"), window=9, dim=4)
    embedder(PackedBatch.of(embedder.encode([["hi", "yaar", "watch", "!"]]))).sum().backward()
    gradient = embedder.marks.weight.grad[:, 0]
    assert (gradient / gradient[2]).tolist() == [0, 2, 1, 0, 0]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"tags": "adjacent"}, "need a tagger"),
        ({"tags": "inline"}, "tags must be one of"),
        ({"tagger": khichdi.Tagger()}, "fitted Tagger"),
    ],
)
def test_mistakes_are_named(parameters, cause):
    with pytest.raises(InputError, match=cause):
        Classifier(**parameters).fit(["a", "b"], ["x", "y"])
