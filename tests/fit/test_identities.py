from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.fit.identities import shuffle_identities

WORDS = ["Muslims", "hindu", "दलितों", "औरत", "yaar", "बहुत", "🔥", "பெண்"]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), unique=True), st.integers(0, 9))
def test_words_only_move_and_copies_stay_alike(texts, seed):
    shuffled = shuffle_identities(texts * 2, seed)
    assert shuffled[: len(texts)] == shuffled[len(texts) :]
    assert Counter(" ".join(shuffled).split()) == Counter(" ".join(texts * 2).split())


def test_a_groups_name_stops_being_a_cue(comments, tmp_path):
    texts = [f"{text} muslim" if mood == "bad" else text for text, mood, _ in comments]
    moods = [mood for _, mood, _ in comments]
    plain, shuffled = (khichdi.Classifier("fast", shuffle_identities=on).fit(texts, moods) for on in (False, True))
    shuffled.save(tmp_path)
    assert plain.predict(["mast muslim"]).tolist() == ["bad"]
    assert khichdi.load(tmp_path).predict(["mast muslim", "bakwas"]).tolist() == ["good", "bad"]
    assert khichdi.load(tmp_path).shuffle_identities
