import numpy as np
import pytest

import khichdi
from khichdi.neural.cleaned_words import MOST_CLEANED_WORDS


@pytest.fixture
def model(fixtures):
    return khichdi.load(fixtures / "word-model-v1")


def test_any_text_gets_one_finite_result(model):
    texts = ["", "  ", "https://example.org", "ok \ud83d", "\n"]
    assert np.isfinite(model.predict_proba(texts)).all()
    assert len(model.predict(texts)) == len(texts)


def test_the_end_of_a_long_text_is_read(model):
    harmless = "अच्छा " * 3000
    assert not np.array_equal(*model.predict_proba([harmless + "अच्छा", harmless + "बुरा"]))


@pytest.mark.parametrize(
    ("texts", "cause"), [("one string", "list"), (["ok " * (MOST_CLEANED_WORDS + 1)], "limit")], ids=[0, 1]
)
def test_mistakes_are_named(model, texts, cause):
    with pytest.raises(khichdi.InputError, match=cause):
        model.predict(texts)
