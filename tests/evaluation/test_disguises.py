import pytest

import khichdi
from khichdi.evaluation.disguises import DISGUISES, disguised

TEXTS = ["You are such a Hopeless idiot @a_b https://example.org/x", "यह आदमी बकवास करता"] * 5


# A change of case may look like a user name, such as hopeLess, which the scanner splits.
NEED_A_VOCABULARY = [
    "changed case",
    "symbols for letters",
    "masked vowels",
    "spaces between letters",
    "a symbol inside a word",
]


@pytest.mark.parametrize("name", [name for name in DISGUISES if name not in NEED_A_VOCABULARY])
def test_a_disguise_changes_the_text_and_not_its_tokens(name):
    hidden = disguised(TEXTS, name)
    assert hidden != TEXTS
    assert hidden == disguised(TEXTS, name)
    plain = [[word.replace("ss", "s") for word in khichdi.tokenize(text)] for text in TEXTS]  # stretched, it is one
    assert [[word.replace("ss", "s") for word in khichdi.tokenize(text)] for text in hidden] == plain


def test_known_words_that_contain_a_rude_string_stay_harmless_in_disguise():
    frames = ["you {}", "what a {} here", "{} again today", "see this {}", "that {} is back"]
    rude, harmless = ["ass", "gand", "chut", "moron"], ["class", "Assam", "Uganda", "parachute", "friend", "song"]
    texts = [frame.format(word) for word in rude + harmless for frame in frames]
    model = khichdi.Classifier("fast").fit(texts, ["rude"] * 20 + ["fine"] * 30)
    for name in DISGUISES:
        new = disguised([f"such {word} indeed" for word in rude + harmless], name)
        assert model.predict(new).tolist() == ["rude"] * 4 + ["fine"] * 6, name
