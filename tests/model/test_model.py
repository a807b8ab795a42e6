"""As with `multiprocessing` and `gunicorn --preload`."""

import multiprocessing

import numpy as np
import torch

import khichdi


def test_a_forked_child_predicts_as_its_parent_did(fixtures):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        model, texts = khichdi.load(fixtures / "default-v2"), [f"mast movie yaar {n}" for n in range(300)]
        torch.ones(10**6).exp()  # large enough for torch to start its pool
        expected = model.predict_proba(texts)

        def predict():
            torch.ones(10**6).exp()
            np.testing.assert_allclose(model.predict_proba(texts), expected, atol=1e-6)

        (child := multiprocessing.get_context("fork").Process(target=predict)).start()
        child.join(120)
        child.kill()
        assert (child.exitcode, torch.get_num_threads()) == (0, 2)
    finally:
        torch.set_num_threads(before)
