"""Training the tagger, scoring it, and writing its folder and its card."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

from khichdi.data.public.catalogue import require_data
from khichdi.runtime.console import note
from khichdi.tagging.ngrams import NgramTagger
from recipes.ready_models.cards import credits, table_rows, write_card
from recipes.ready_models.languages import scores, sources
from recipes.ready_models.languages.training import train_tagger


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    folder = require_data(data, [*sources.SETS, *scores.SETS])
    note("Training the tagger of languages")
    tagger = replace(train_tagger(list(sources.read_sources(folder)), seed), strangers=sources.strangers())
    publish(tagger, folder, out, seed=seed, on_dev=on_dev)


def publish(tagger: NgramTagger, folder: Path, out: Path, *, seed: int, on_dev: bool) -> None:
    tagger.save(out)
    comments = {each.name: scores.comment_scores(tagger, each) for each in scores.comment_sets(folder, on_dev)}
    words = {name: scores.word_scores(tagger, text, tags) for name, text, tags in scores.tagged_sets(folder, on_dev)}
    headline = [comments[name] for name in scores.HEADLINE]
    write_card(
        Path(__file__).parent,
        out,
        part="dev" if on_dev else "test",
        seed=seed,
        sources=table_rows(credits(sources.SETS)),
        mean=mean(own.right for own in headline),
        mean_english=mean(own.called_english for own in headline),
        mean_of_rest=mean(own.right / (1 - own.called_english) for own in headline),
        comments=table_rows(
            [name, f"`{own.language}`", f"{own.texts:,}", f"{own.right:.3f}", f"{own.called_english:.3f}"]
            for name, own in comments.items()
        ),
        words=table_rows(
            [name, f"{own.words:,}", f"{own.accuracy:.3f}", ", ".join(map("`{0[0]}` {0[1]:.3f}".format, own.recalls))]
            for name, own in words.items()
        ),
    )
