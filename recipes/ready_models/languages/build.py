"""Training the tagger, scoring it, and writing its folder and its card."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean

from khichdi.console import note
from khichdi.data.files import read_text
from khichdi.data.public.catalogue import public_set, require_data
from khichdi.ready import CARD
from khichdi.storage.files import write_text
from khichdi.tagging.tagger import WordTagger
from recipes.ready_models.languages import scores, sources
from recipes.ready_models.languages.training import train_tagger


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    folder = require_data(data, [*sources.SETS, *scores.SETS])
    note("Training the tagger of languages")
    tagger = train_tagger(list(sources.read_sources(folder)), seed)
    tagger.save(out)
    write_text(out / CARD, _card(tagger, folder, seed, on_dev))


def _card(tagger: WordTagger, folder: Path, seed: int, on_dev: bool) -> str:
    comments = {each.name: scores.comment_scores(tagger, each) for each in scores.comment_sets(folder, on_dev)}
    words = {name: scores.word_scores(tagger, text, tags) for name, text, tags in scores.tagged_sets(folder, on_dev)}
    headline = [comments[name] for name in scores.HEADLINE]
    return read_text(Path(__file__).with_name(CARD)).format(
        part="dev" if on_dev else "test",
        seed=seed,
        sources=_rows([public_set(name).credit, public_set(name).terms] for name in sources.SETS),
        mean=mean(own.right for own in headline),
        mean_english=mean(own.called_english for own in headline),
        mean_of_rest=mean(own.right / (1 - own.called_english) for own in headline),
        comments=_rows(
            [name, f"`{own.language}`", f"{own.texts:,}", f"{own.right:.3f}", f"{own.called_english:.3f}"]
            for name, own in comments.items()
        ),
        words=_rows(
            [name, f"{own.words:,}", f"{own.accuracy:.3f}", ", ".join(map("`{0[0]}` {0[1]:.3f}".format, own.recalls))]
            for name, own in words.items()
        ),
    )


def _rows(rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
