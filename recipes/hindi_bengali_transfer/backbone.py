"""The same transfer with a Hugging Face checkpoint. It has pieces for both languages, so it keeps its embedding."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from khichdi.data.arrays import examples_of
from khichdi.data.examples import Examples, Task
from khichdi.data.splits import HATE_LABELS, Comment
from khichdi.estimators.backbones import Checkpoint
from khichdi.estimators.blend import Blend
from khichdi.estimators.networks import Coach, NetworkBag, Networks
from khichdi.evaluation.metrics import Confusion
from khichdi.models.heads import Head, TaskHeads
from khichdi.models.packed import Encoded
from khichdi.training.checkpoints import Checkpoints
from khichdi.training.loop import seeded
from khichdi.training.method import Method
from khichdi.workers import by_leader
from recipes.hindi_bengali_transfer.experiment import Outcome
from recipes.hindi_bengali_transfer.languages import Languages
from recipes.hindi_bengali_transfer.settings import Variant

_TASK = Task("label", HATE_LABELS)
_FROZEN_RATE = 2e-3  # an embedding that learns alone needs far more than fine-tuning's rate


class _Continued(Checkpoint):
    """Gives one network again and again, under the recipe's linear head."""

    def __init__(self, name: str, texts: Sequence[str]) -> None:
        super().__init__(name)
        (self.network,) = super().networks([[_TASK]], self.embedder.read(texts))
        self.network.head = TaskHeads([Head(dim=self.network.encoder.spec.dim, labels=HATE_LABELS, pooling="none")])

    def networks(self, groups: Sequence[Sequence[Task]], sequences: Sequence[Encoded]) -> Networks:
        return [self.network]


def train_backbone(
    variant: Variant, languages: Languages, seed: int, device: str, save_in: Path | None, checkpoints: Path
) -> dict[str, Outcome]:
    """The folder `checkpoints` lets a killed run go on, and is removed at the end."""
    both = languages.hindi, languages.bengali
    with seeded(seed):
        backbone = _Continued(str(variant.backbone), [each.text for language in both for each in language.labelled])
    outcomes = {}
    for name, language in zip(variant.models, both, strict=True):
        if is_frozen := variant.freeze and language is languages.bengali:
            backbone.network.freeze("encoder", "head")
        method = Method(backbone=variant.backbone, rate=_FROZEN_RATE if is_frozen else None)
        saved = Checkpoints(checkpoints, identity=[language.labelled, language.held_out])
        coach = Coach(method=method, metric="macro-f1", device=device, checkpoints=saved)
        train, held = _examples(language.labelled), _examples(language.held_out)
        team, history = coach.train(
            backbone, train, backbone.embedder.read(train.texts), seed=seed, title=name, watched=held
        )
        model = Blend.plain(NetworkBag([team]), _TASK)
        if save_in:
            model.save(save_in / name)
        outcomes[name] = Outcome(
            epochs=[
                {"loss": each["loss"], "accuracy": each["label accuracy"], "macro_f1": each["label macro F1"]}
                for each in history
            ],
            confusion=Confusion.of(held.targets[:, 0], model.answer(held.texts)[0].classes, 2).counts.tolist(),
        )
    by_leader(shutil.rmtree)(checkpoints)
    return outcomes


def _examples(comments: Sequence[Comment]) -> Examples:
    return examples_of([each.text for each in comments], [each.label for each in comments], like=[_TASK])
