"""Training the abuse filter, scoring it, and writing its folder and its card."""

from pathlib import Path

from khichdi.data.public.catalogue import require_data
from khichdi.runtime.console import note
from recipes.ready_models.abuse.scores import DRAWS, FEW_LABELS, Scoring
from recipes.ready_models.abuse.sets import HATECHECK, OPEN, UNSEEN
from recipes.ready_models.abuse.training import train
from recipes.ready_models.abuse.words import word_lists
from recipes.ready_models.cards import credits, table_rows, write_card


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    folder = require_data(data, list(dict.fromkeys(source.set_name for source in (*OPEN, *UNSEEN, HATECHECK))))
    note("Training the abuse filter")
    (model := train(folder, seed)).save(out)
    note("Training it again with no steps for the names of groups, and scoring both")
    scoring = Scoring(model, "dev" if on_dev else "test", folder, seed)
    tables = {
        "sources": credits(dict.fromkeys(source.set_name for source in OPEN)),
        "open": scoring.by_language(OPEN),
        "unseen": scoring.whole_sets(),
        "identities": [*scoring.identities(train(folder, seed, is_neutral=False)), *scoring.shuffled_identities()],
        "few_labels": scoring.few_labels(),
        "long_texts": scoring.long_texts(),
        "hatecheck": [] if on_dev else scoring.hatecheck(),  # nothing may be chosen on it
    }
    words = sum(len(each.obscene) + len(each.insults) for each in word_lists().values())
    facts = {"seed": seed, "part": scoring.part, "words": words, "labels": FEW_LABELS, "draws": DRAWS}
    write_card(Path(__file__).parent, out, **facts, **{name: table_rows(rows) for name, rows in tables.items()})
