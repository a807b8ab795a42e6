import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import khichdi
from khichdi import InputError, Tagger


@pytest.mark.parametrize("word", ["to", "me", "main", "is"])
def test_context_tells_an_ambiguous_word_apart(tagger, word):
    answers = tagger.predict([["yaar", word, "nahi", "bahut"], ["please", word, "watch", "this"]])
    assert answers == [["HI"] * 4, ["EN"] * 4]


@given(st.lists(st.lists(st.text(max_size=8), max_size=6), max_size=4))
def test_every_word_gets_one_tag_whatever_shares_its_batch(tagger, sentences):
    assert list(map(len, tagger.predict(sentences))) == list(map(len, sentences))
    for words, together in zip(sentences, tagger.predict_proba(sentences), strict=True):
        np.testing.assert_allclose(together, tagger.predict_proba([words])[0], atol=1e-5)


def test_a_long_sentence_is_tagged_to_its_end(tagger):
    (tags,) = tagger.predict([["nahi"] * 1000 + ["watch"] * 1000])
    assert (len(tags), tags[0], tags[-1]) == (2000, "HI", "EN")


def test_raw_texts_keep_their_offsets(tagger):
    text = "  YAAAAR, 𝐧𝐚𝐡𝐢 😂 please"
    words, nothing = tagger.tag([text, ""])
    assert [(text[each.start : each.end], each.tag) for each in words] == [
        ("YAAAAR", "HI"),
        ("𝐧𝐚𝐡𝐢", "HI"),
        ("please", "EN"),
    ]
    assert all(0.5 <= each.confidence <= 1 for each in words)
    assert nothing == []


def test_a_seed_repeats_and_a_saved_tagger_is_the_same(tagger, tagged_sentences, tmp_path):
    clone(tagger).fit(*tagged_sentences).save(tmp_path)
    loaded, words = khichdi.load(tmp_path), [["Kyaa", "movie", "है"]]
    assert np.array_equal(loaded.predict_proba(words), tagger.predict_proba(words))
    assert loaded.score(*tagged_sentences) > 0.95


def test_any_tags_serve_and_one_may_be_missing():
    sentences, tags = [["aa", "bb", "!", "cc"]] * 4, [[1, 2, 3, None]] * 4
    tagger = Tagger(device="cpu").fit(sentences, tags)
    assert tagger.predict(sentences)[0][:3] == [1, 2, 3]
    assert [each.word for each in tagger.tag(["aa! 😂"])[0]] == ["aa", "!"]


@pytest.mark.parametrize(
    ("sentences", "tags", "cause"),
    [
        ([["a"], ["b", "c"]], [["x"], ["y"]], "index 1 has 2 words and 1 tags"),
        ([["a"]], [], "1 sentences and 0 lists"),
        (["a b"], [["x", "y"]], "list of words"),
        ([["a", "b"]], [["x", "x"]], "only the one tag"),
        ([], [], "no tagged word"),
    ],
)
def test_mistakes_are_named(sentences, tags, cause):
    with pytest.raises(InputError, match=cause):
        Tagger().fit(sentences, tags)


@pytest.mark.parametrize(("family", "tags"), [("bert", "EN HI"), ("xlm-roberta", "EN HI O"), ("xlnet", "EN HI O")])
def test_a_token_classifier_tags_a_word_by_its_first_piece(tiny_checkpoint, tmp_path, family, tags):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_checkpoint(family))
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        tiny_checkpoint(family), id2label=dict(enumerate(tags.split()))
    )
    torch.nn.init.normal_(model.classifier.weight, std=0.3, generator=torch.Generator().manual_seed(0))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "hf")
    words = ["mast", "zebra", "a-b", "படம்", "idiot"]
    inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    firsts = [inputs.word_ids().index(at) for at in range(len(words))]
    assert max(np.diff(firsts)) > 1
    expected = model(inputs["input_ids"]).logits[0, firsts].softmax(1).detach()

    Tagger.from_pretrained(tmp_path / "hf").save(tmp_path / "ours")
    tagger = khichdi.load(tmp_path / "ours")
    assert tagger.classes_.tolist() == tags.split()
    np.testing.assert_allclose(tagger.predict_proba([words])[0], expected, atol=5e-3)
    awkward = [["zebra"] * 100, [], ["", "\u200b", "z" * 90, "\ud83d"]]
    assert list(map(len, tagger.predict(awkward))) == [100, 0, 4]


def test_a_checkpoint_that_tags_no_words_is_refused(tiny_checkpoint, tmp_path):
    for kind in (transformers.AutoModelForSequenceClassification, transformers.AutoTokenizer):
        kind.from_pretrained(tiny_checkpoint("bert")).save_pretrained(tmp_path)
    for name in (tiny_checkpoint("bert"), tmp_path):
        with pytest.raises(InputError, match="trained to classify tokens"):
            Tagger.from_pretrained(name)
    with pytest.raises(InputError, match="is a file"):
        Tagger.from_pretrained(tmp_path / "config.json")
