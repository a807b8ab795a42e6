import numpy as np

from recipes.ready_models.languages import training
from recipes.ready_models.languages.sources import LANGUAGES, Source


def test_a_seed_gives_one_tagger_which_learns_words_from_untagged_text(monkeypatch):
    monkeypatch.setattr(training, "_BUCKETS", 2**12)
    texts = {"en": "what a lovely film", "ta": "zuzhu padam super ah irukku", "hi": "qoqo movie बहुत hai"}
    sources = [Source(language, "comments", [text.split()] * 20) for language, text in texts.items()]
    first, second = (training.train_tagger(sources, seed=1) for _ in range(2))
    assert first.tags == [*LANGUAGES, "other"]
    assert first.tag_words([["zuzhu", "super"], ["qoqo", "movie"]]) == [["ta", "en"], ["hi", "en"]]
    assert all(map(np.array_equal, first.stored()[1].values(), second.stored()[1].values()))
