from hypothesis import given
from hypothesis import strategies as st

from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.packed import Encoded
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
