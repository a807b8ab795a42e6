"""The paper's two pipelines. What the paper leaves open was chosen on dev data."""

from dataclasses import dataclass, replace
from typing import Any, Self

from khichdi.neural.encoders import EncoderKind, EncoderSpec
from khichdi.neural.heads import Pooling
from khichdi.neural.training.loop import Plan
from khichdi.text.cleaners import Style
from khichdi.vectors.skipgram import SkipGram
from recipes.common.names import short_name

DIM = 300
MODELS = ["hindi-hindi", "bengali-bengali", "hindi-bengali"]
CONTROLS = ["random-bengali", "shuffled-bengali"]  # under layers that were never trained, or trained on shuffled labels


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    name: Style
    skip_gram: SkipGram
    gram_sizes: tuple[int, ...]  # of the character n-grams in the embedding
    gram_gain: float = 10.0
    encoder: EncoderSpec
    pooling: Pooling = "mean"
    dropout: float
    plan: Plan
    frozen_embedding_plan: Plan
    frozen_transfer_plan: Plan


# One thread each, so that a seed repeats its run.
ENHANCED = Pipeline(
    name="enhanced",
    skip_gram=SkipGram(dim=DIM, window=5, negatives=10, epochs=20, threads=1),
    gram_sizes=(2, 3, 4),
    encoder=EncoderSpec(kind="transformer", dim=DIM, heads=6, hidden=300, dropout=0.7),
    pooling="max",
    dropout=0.5,
    plan=Plan(epochs=4, batch_size=32, rate=3e-4, embedding_rate=3e-3, weight_decay=0.01),
    frozen_embedding_plan=Plan(epochs=6, batch_size=32, rate=1e-3, embedding_rate=0, weight_decay=0.01),
    frozen_transfer_plan=Plan(epochs=3, batch_size=32, rate=0, embedding_rate=1e-2),
)
BASELINE = Pipeline(
    name="baseline",
    skip_gram=SkipGram(dim=DIM, window=10, epochs=5, min_count=2, objective="softmax"),
    gram_sizes=(),
    encoder=EncoderSpec(kind="attention", dim=DIM, heads=6, hidden=300),
    dropout=0.0,
    plan=Plan(epochs=3, batch_size=32, rate=3e-4, embedding_rate=1e-2),
    frozen_embedding_plan=Plan(epochs=5, batch_size=32, rate=3e-4, embedding_rate=0),
    frozen_transfer_plan=Plan(epochs=4, batch_size=32, rate=0, embedding_rate=2e-2),
)


@dataclass(frozen=True)
class Variant:
    """A pipeline, and what stays fixed in it."""

    pipeline: Pipeline
    freeze: bool = False  # every layer that Hindi-Bengali takes over
    freeze_embeddings: bool = False  # the skip-gram embedding of the one-language models
    control: bool = False
    backbone: str | None = None  # a checkpoint in place of the pipeline

    @property
    def models(self) -> list[str]:
        return ["hindi-hindi", "hindi-bengali"] if self.backbone else MODELS + CONTROLS * self.control

    @property
    def method(self) -> str:
        return short_name(self.backbone) if self.backbone else self.pipeline.name

    @property
    def encoder(self) -> str:
        return "pretrained" if self.backbone else self.pipeline.encoder.kind

    @property
    def name(self) -> str:
        regimes = ["unfrozen", "frozen-transfer", "frozen-embeddings", "frozen"]
        return f"{self.method}-{regimes[self.freeze + 2 * self.freeze_embeddings]}"

    def options(self) -> dict[str, Any]:
        """To say what has changed since an earlier run."""
        return {"variant": self.name, "encoder": self.encoder, "n-gram sizes": self.pipeline.gram_sizes}

    def using(self, encoder: EncoderKind | None, *, whole_words: bool) -> Self:
        spec = replace(self.pipeline.encoder, kind=encoder or self.pipeline.encoder.kind)
        sizes = () if whole_words else self.pipeline.gram_sizes
        return replace(self, pipeline=replace(self.pipeline, encoder=spec, gram_sizes=sizes))


PAPER_VARIANTS = [Variant(pipeline, frozen, frozen) for pipeline in (ENHANCED, BASELINE) for frozen in (False, True)]
PAPER_RUNS = 5
