"""Training the abuse filter, scoring it, and writing its folder and its card."""

from pathlib import Path

from khichdi.data.public.catalogue import require_data
from khichdi.model.model import Model
from khichdi.runtime.console import note
from recipes.ready_models.abuse.scores import DRAWS, FEW_LABELS, Scoring
from recipes.ready_models.abuse.training import FALSE_ALARMS, train
from recipes.ready_models.cards import credits, table_rows, write_card
from recipes.ready_models.rows import everyday
from recipes.ready_models.rows.comments import TASK
from recipes.ready_models.rows.labelled import OPEN, TEST_ONLY, UNSEEN

_LEARNED = list(dict.fromkeys([*(source.set_name for source in OPEN), *everyday.SETS]))


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    folder = require_data(data, [*_LEARNED, *(source.set_name for source in (*UNSEEN, *TEST_ONLY))])
    note("Training the abuse filter")
    # The cut-off needs no written sentences, so the last model learns their dev part too.
    model = train(folder, seed, written_parts=["train"] if on_dev else ["train", "dev"])
    note("Scoring it")
    publish(model, folder, out, seed=seed, on_dev=on_dev)


def publish(model: Model, folder: Path, out: Path, *, seed: int, on_dev: bool) -> None:
    model.save(out)
    scoring = Scoring(model, "dev" if on_dev else "test", folder, seed)
    mean_alarms, worst_alarms = scoring.false_alarms()
    write_card(
        Path(__file__).parent,
        out,
        seed=seed,
        part=scoring.part,
        labels=FEW_LABELS,
        draws=DRAWS,
        base_rate=model.origin.shares[TASK][0],
        wanted_alarms=FALSE_ALARMS,
        mean_alarms=mean_alarms,
        worst_alarms=worst_alarms,
        one_percent=scoring.one_percent,
        sources=table_rows(credits(_LEARNED)),
        languages=table_rows(scoring.by_language()),
        unseen=table_rows(scoring.whole_sets(UNSEEN if on_dev else [*UNSEEN, *TEST_ONLY])),
        written=table_rows(scoring.written()),
        identities=table_rows([*scoring.identities(), *scoring.shuffled_identities()]),
        few_labels=table_rows(scoring.few_labels()),
        long_texts=table_rows(scoring.long_texts()),
    )
