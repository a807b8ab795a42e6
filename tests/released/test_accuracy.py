from sklearn.metrics import f1_score

import khichdi
from tests.released.private import joshi

RELEASED_F1 = 0.684  # at commit 248b2cc


def test_the_fast_preset_keeps_its_score_on_joshi(real_data):
    train, dev, (texts, labels) = joshi(real_data)
    model = khichdi.Classifier("fast").fit(*train, dev=dev)
    assert f1_score(labels, model.predict(texts), average="macro") >= RELEASED_F1 - 0.01
