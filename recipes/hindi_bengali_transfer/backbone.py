"""The same transfer with a Hugging Face checkpoint. It has pieces for both languages, so it keeps its embedding."""

import shutil
from pathlib import Path

from khichdi.fit.backbones import PretrainedBackbone, plan_for
from khichdi.neural.heads import Head, HeadSpec, TaskHeads
from khichdi.neural.saving import round_to_half
from khichdi.neural.training.checkpoints import Checkpoints
from khichdi.neural.training.loop import seeded
from khichdi.runtime.workers import by_leader
from khichdi.settings import Settings
from recipes.common.names import TEXT_RULES
from recipes.hindi_bengali_transfer.experiment import TASK, Experiment, Outcome, as_model
from recipes.hindi_bengali_transfer.languages import Languages
from recipes.hindi_bengali_transfer.parts import freeze

_FROZEN_RATE = 2e-3  # an embedding that learns alone needs far more than fine-tuning's rate


def train_backbone(
    experiment: Experiment, languages: Languages, save_in: Path | None, folder: Path
) -> dict[str, Outcome]:
    """The checkpoints in `folder` let a killed run go on, and are removed at the end."""
    variant = experiment.variant
    both = (languages.hindi, languages.bengali)
    outcomes = {}
    settings = Settings(backbone=variant.backbone, text_rules=TEXT_RULES)
    with seeded(experiment.seed):
        backbone = PretrainedBackbone(settings)
        sequences = backbone.embedder.read([row.text for language in both for row in language.labelled])
        (network,) = backbone.networks([TASK], sequences)
        network.head = TaskHeads([Head(HeadSpec(TASK.labels, "none"), network.encoder.spec.dim)])  # a linear one
    options = {"backbone": variant.backbone, "seed": experiment.seed, "scored on": languages.scored_on}
    checkpoints = Checkpoints(folder, None, options)
    for name, language in zip(variant.models, both, strict=True):
        if variant.freeze and language is languages.bengali:
            freeze(network, "encoder", "head")
            settings.rate = _FROZEN_RATE
        plan = plan_for(len(language.labelled), settings)
        checkpoints.identity = [language.labelled, language.held_out]
        outcomes[name] = experiment.learn(network, language, plan, name, checkpoints=checkpoints)
        round_to_half(network)
        if save_in:
            as_model(network).save(save_in / name)
    by_leader(shutil.rmtree)(folder)
    return outcomes
