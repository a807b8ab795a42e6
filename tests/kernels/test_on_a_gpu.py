"""What the interpreter cannot show: waits for the host, and races between windows."""

import numpy as np
import pytest
import torch

from khichdi import SkipGram
from khichdi.data.arrays import examples_of
from khichdi.fit.backbones import open_backbone
from khichdi.neural.training.optimiser import Optimiser
from khichdi.neural.training.sharing import MultiTask
from khichdi.settings import Settings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("family", ["compact", "bert"])
def test_a_step_never_waits_for_the_host(family, comments, tiny_checkpoint):
    if family == "bert":
        pytest.importorskip("transformers")
    texts, moods, topics = zip(*comments, strict=True)
    examples = examples_of(texts, {"mood": moods, "topic": topics})
    settings = Settings(backbone=family if family == "compact" else tiny_checkpoint(family))
    backbone = open_backbone(settings, list(map(str.split, texts)))
    sequences = backbone.embedder.read(texts)
    objective = MultiTask(backbone.networks(examples.tasks, sequences), examples, settings, 1e-3).cuda()
    optimiser, losses = Optimiser(objective, rate=1e-3, embedding_rate=1e-3, weight_decay=0.01), []
    try:
        for _ in range(20):
            losses.append(objective.loss(sequences[:32], examples.targets[:32]))
            losses[-1].backward()
            optimiser.step(1)
            torch.cuda.set_sync_debug_mode("error")  # the first step compiles
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses[-1] < losses[0]


def test_skip_gram_finds_each_words_topic():
    random = np.random.default_rng(0)
    sentences = [[f"{at % 20}-{word}" for word in random.integers(30, size=8)] for at in range(20_000)]
    vectors = SkipGram(dim=64, device="cuda").fit(sentences).vectors
    nearest = {word: vectors.nearest(word)[0][0] for word in vectors.words}
    assert all(word.split("-")[0] == other.split("-")[0] for word, other in nearest.items())
