import numpy as np

import khichdi
from khichdi.model.bridge import Bridge

DISGUISED = ["you f*cking b!tch", "m@darch0d hai tu", "you a.s.s.h.o.l.e"]


def test_a_starting_model_still_sees_through_disguises_once_saved():
    model = khichdi.load("ready:abuse").model_
    description, arrays = Bridge.for_words(model, []).stored()
    logits = Bridge.restore(arrays, **description).logits(DISGUISED)
    ((_, alone),) = model.predict(DISGUISED)
    assert np.allclose(1 / (1 + np.exp(logits[:, 1] - logits[:, 0])), alone[:, 0], atol=1e-4)
