"""Jobs that one worker and several must agree on. As a script, it is what torchrun starts."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import safetensors.torch
import torch
from torch import nn

from khichdi import Classifier, SkipGram, Tagger, cli
from khichdi.data.arrays import examples_of
from khichdi.data.tasks import Task
from khichdi.fit.networks import train_networks
from khichdi.neural.embedders import WordEmbedder
from khichdi.neural.encoders import EncoderSpec
from khichdi.neural.heads import HeadSpec
from khichdi.neural.network import build_networks
from khichdi.neural.training.loop import Plan, seeded
from khichdi.neural.training.optimiser import Optimiser
from khichdi.runtime import workers
from khichdi.settings import Settings

STEP_OF_THE_KILL = 5
_set_mode = nn.Module.train


def classifier(rows, **options):
    texts, moods, topics = zip(*rows, strict=True)
    labels = {"mood": moods, "topic": [topic if at % 3 else None for at, topic in enumerate(topics)]}
    model = Classifier(backbone="compact", epochs=1, device="cpu", **options).fit(texts, labels, dev=(texts, labels))
    return nn.ModuleList(model.model_.ensemble.scorers[-1].groups[0])


def word_model(rows, *frozen, kind="transformer"):
    words = sorted({word for text, *_ in rows for word in text.split()})
    with seeded(workers.place().rank):  # the leader's start must win
        encoder = EncoderSpec(kind=kind, dim=8, hidden=8)
        (network,) = build_networks(WordEmbedder(words=words, dim=8), encoder, [[HeadSpec(["bad", "good"])]])
    examples = examples_of([row[0] for row in rows], [row[1] for row in rows], like=[Task("mood", ["bad", "good"])])
    plan = Plan(epochs=1, batch_size=2, rate=0.01, embedding_rate=0.01)
    for part in frozen:
        network.get_submodule(part).requires_grad_(False)
    train_networks([network], examples, network.embedder.read(examples.texts), Settings(device="cpu"), plan)
    return network


def tagger(rows):
    sentences = [text.split()[: 1 + at % 5] for at, (text, *_) in enumerate(rows)]
    tags = [[len(word) % 3 for word in words] for words in sentences]
    return Tagger(epochs=1, device="cpu").fit(sentences, tags).model_.network


def softmax_vectors(rows):
    model = SkipGram(objective="softmax", dim=4, epochs=2).fit(text.split() for text, *_ in rows)
    return nn.Embedding.from_pretrained(torch.tensor(model.vectors.matrix))


def trained_weights(rows):
    """With dropout off, as each worker draws its own."""
    with patch.object(nn.Module, "train", lambda self, mode=True: _set_mode(self, False)):
        networks = {
            "hard": classifier(rows, loss="weighted-ce", task_weights="uncertainty"),
            "soft": classifier(rows, sharing="soft", penalty=1.0),
            # Some batches have one row, which leaves a worker with none.
            "frozen layers": word_model(rows[:9], "encoder", "head"),
            "frozen table": word_model(rows[:9], "embedder"),
            "a share that reaches no layer": word_model([("", "bad", ""), *rows[:3]], kind="lstm"),
            "softmax": softmax_vectors(rows),
            "tagger": tagger(rows),
        }
    return nn.ModuleDict(networks).state_dict()


def train_command(folder, out):
    return ["train", str(folder / "rows.csv"), "--backbone", "compact", "--epochs", "2", "--out", str(folder / out)]


def _run(arguments):
    with patch.object(sys, "argv", ["khichdi", *arguments]), suppress(SystemExit):
        cli.main()


def _step_or_die(optimiser, share, step=Optimiser.step):
    if optimiser.steps == STEP_OF_THE_KILL and not workers.is_leader():
        os.kill(os.getpid(), signal.SIGKILL)
    step(optimiser, share)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    workers.join("cpu")
    weights = trained_weights(json.loads((folder / "rows.json").read_bytes()))
    safetensors.torch.save_file(weights, folder / f"worker-{workers.place().rank}.safetensors")
    _run(train_command(folder, "unbroken"))
    with (
        patch("khichdi.neural.training.checkpoints.SECONDS_BETWEEN_SAVES", 0),
        patch.object(Optimiser, "step", _step_or_die),
    ):
        _run(train_command(folder, "killed"))
