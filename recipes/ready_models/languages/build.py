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
    comments = {
        comment_set.name: scores.comment_scores(tagger, comment_set)
        for comment_set in scores.comment_sets(folder, on_dev)
    }
    words = {name: scores.word_scores(tagger, text, tags) for name, text, tags in scores.tagged_sets(folder, on_dev)}
    headline = [comments[name] for name in scores.HEADLINE]
    write_card(
        Path(__file__).parent,
        out,
        part="dev" if on_dev else "test",
        seed=seed,
        sources=table_rows(credits(sources.SETS)),
        mean=mean(score.right for score in headline),
        mean_english=mean(score.called_english for score in headline),
        mean_of_rest=mean(score.right / (1 - score.called_english) for score in headline),
        comments=table_rows(_comment_cells(name, score) for name, score in comments.items()),
        words=table_rows(_word_cells(name, score) for name, score in words.items()),
    )


def _comment_cells(name: str, score: scores.CommentScores) -> list[str]:
    return [name, f"`{score.language}`", f"{score.texts:,}", f"{score.right:.3f}", f"{score.called_english:.3f}"]


def _word_cells(name: str, score: scores.WordScores) -> list[str]:
    recalls = ", ".join(f"`{tag}` {recall:.3f}" for tag, recall in score.recalls)
    return [name, f"{score.words:,}", f"{score.accuracy:.3f}", recalls]
