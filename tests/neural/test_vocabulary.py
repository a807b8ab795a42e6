import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import Encoded
from khichdi.neural.vocabulary import Vocabulary
from khichdi.text.sounds import sound_keys
from khichdi.text.subwords import character_grams, sound_grams

WORDS = st.text("abkकाल1😂", max_size=6) | st.text("ak", min_size=28, max_size=70)


@given(known=st.lists(WORDS, min_size=1, unique=True), sentences=st.lists(st.lists(WORDS, max_size=5), max_size=4))
def test_compiled_reading_finds_the_rows_that_the_plain_rules_name(known, sentences):
    def parts(word):
        (key,) = sound_keys([word])
        return [("word", word), *(("gram", each) for each in character_grams(word, (2, 3)))] + [
            ("sound", each) for each in sound_grams(key)
        ]

    found = dict.fromkeys(part for word in [*known, "kk"] for part in parts(word))
    words, grams, sounds = ([text for own, text in found if own == kind] for kind in ("word", "gram", "sound"))
    rows = {part: row for row, part in enumerate(sorted(found, key=lambda part: "wgs".index(part[0][0])))}
    encoded = WordEmbedder(words=words, grams=grams, sounds=sounds, dim=1).encode(sentences)
    for sentence, ours in zip(sentences, encoded, strict=True):
        plain = Encoded.of_bags([[rows[part] for part in parts(word) if part in rows] for word in sentence])
        assert (ours.pieces.tolist(), ours.bag_sizes.tolist()) == (plain.pieces.tolist(), plain.bag_sizes.tolist())


def vocabulary_of(words):
    grams = dict.fromkeys(gram for word in words for gram in character_grams(word, (2, 3)))
    sounds = dict.fromkeys(gram for key in sound_keys(words) for gram in sound_grams(key))
    return Vocabulary(words, list(grams), list(sounds))


@given(known=st.lists(WORDS, min_size=1, unique=True), others=st.lists(WORDS, max_size=4), step=st.integers(1, 4))
def test_a_concealed_vocabulary_reads_every_word_as_before(known, others, step):
    plain, storable = vocabulary_of(known), known[::-step]
    concealed, old_rows = plain.concealed([*storable, "absent"])
    assert (concealed.words, concealed.grams, concealed.sounds) == (storable, [], [])
    assert sorted(old_rows) == list(range(len(plain)))
    before, after = plain.bags(known + others), concealed.bags(known + others)
    assert old_rows[after.pieces].tolist() == before.pieces.tolist()
    assert after.bag_sizes.tolist() == before.bag_sizes.tolist()


def test_hashes_do_not_keep_the_order_of_reading():
    words = ["asha", "lives", "behind", "the", "station"]
    forward, backward = (vocabulary_of(order).concealed([])[0].hashes for order in (words, words[::-1]))
    assert all(map(np.array_equal, forward, backward))
