"""Training the moderation filter, scoring it, and writing its folder and its card."""

from dataclasses import replace
from pathlib import Path

from khichdi.data.public.catalogue import require_data
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.model.scorers.meaning import MeaningScorer, Reader
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import changed
from khichdi.neural.pretrained.labse import kept_folder
from khichdi.runtime.console import note
from recipes.ready_models.cards import credits, table_rows, write_card
from recipes.ready_models.moderation import samples
from recipes.ready_models.moderation.scores import Scoring
from recipes.ready_models.moderation.training import FALSE_ALARMS, train
from recipes.ready_models.moderation.vectors import CachedEncoder
from recipes.ready_models.rows import everyday
from recipes.ready_models.rows.labelled import OPEN, TEST_ONLY, UNSEEN

_LEARNED = list(dict.fromkeys([*(source.set_name for source in samples.LEARNED), *everyday.SETS]))


class _PackagedScorer(MeaningScorer):
    stored = MeaningScorer.stored_without_reader


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    """It reads through the encoder that `khichdi warm` keeps, and the package's other ready models."""
    folder = require_data(data, [*_LEARNED, *(source.set_name for source in (*OPEN, *UNSEEN, *TEST_ONLY))])
    reader = Reader.ready()
    reader = replace(reader, encoder=CachedEncoder(reader.encoder, kept_folder().with_name("labse-vectors")))
    note("Training the moderation filter")
    model = train(reader, folder, seed, learns_dev=not on_dev)
    as_packaged(model).save(out)

    note("Scoring it")
    scoring = Scoring(model, reader.ngrams, "dev" if on_dev else "test", folder)
    tables = {
        "sources": credits(_LEARNED),
        "unseen": scoring.unseen_sets(),
        "open": scoring.open_sets(),
        "written": scoring.written_by_kind(),
        "languages": scoring.by_language(),
        "identities": scoring.identities(),
        "long_texts": scoring.long_texts(),
    }
    write_card(
        Path(__file__).parent,
        out,
        seed=seed,
        part=scoring.part,
        rows=len(model.origin.rows.hashes) if model.origin.rows else 0,
        everyday_rows=samples.EVERYDAY_ROWS,
        wanted_alarms=FALSE_ALARMS,
        false_alarms=scoring.false_alarms,
        base_rate=model.origin.shares[model.heads[0].name][0],
        **{name: table_rows(rows) for name, rows in tables.items()},
    )


def as_packaged(model: Model) -> Model:
    """To be saved without the parts that the package has elsewhere, or that `khichdi warm` downloads."""
    scorer = _PackagedScorer(**vars(model.ensemble.quickest))
    chain = changed(model.chain, Calibrated, lambda stage: replace(stage, ensemble=Ensemble([scorer])))
    return replace(model, chain=chain)
