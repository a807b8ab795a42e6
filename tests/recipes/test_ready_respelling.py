from collections import Counter

from recipes.ready_models.respelling import scores, sources, training
from recipes.ready_models.respelling.sources import Pair, Sentence

HINDI = sources.LANGUAGES[0]


def test_words_are_paired_past_one_that_is_split():
    sentence = Sentence(latin="tum kar doge kya bhai", native="तुम करदोगे क्या भाई")
    pairs = list(sources.sentence_pairs(sentence, HINDI))
    assert [(pair.latin, pair.native) for pair in pairs] == [("tum", "तुम"), ("kya", "क्या"), ("bhai", "भाई")]
    assert (pairs[1].before, pairs[1].after) == ("doge", "bhai")


def test_a_neighbour_can_call_for_another_form():
    pairs = [Pair("ki", "की", 9, "us", "baat"), Pair("ki", "कि", 3, "kaha", "baat")]
    material = training.Material(HINDI, [], pairs, Counter(), [])
    alignments = {(pair.latin, pair.native): [] for pair in pairs}
    assert training.usual_forms(material, alignments) == {"ki": "की", "kaha<ki": "कि"}


def test_the_baseline_goes_by_sound_key_and_spelling():
    spell = scores.by_sound_key({"नफरत": 1, "काम": 1, "गम": 1})
    assert spell(["nafrat", "kaam", "gam", "xyz"]) == ["नफरत", "काम", "गम", "xyz"]
    assert scores.accuracy(spell, [Pair("nafrat", "नफरत", 3), Pair("xyz", "काम", 1)]) == 0.75
