"""Training the speller, scoring it, and writing its folder and its card."""

from pathlib import Path

from khichdi.data.public.catalogue import require_data
from khichdi.data.public.parts import Part
from khichdi.model.folders import open_tagger
from khichdi.runtime.console import note
from khichdi.storage.folder import write_folder
from khichdi.tagging.respelling.respeller import Respeller
from recipes.ready_models.cards import credits, table_rows, write_card
from recipes.ready_models.respelling import scores, sources
from recipes.ready_models.respelling.sources import LANGUAGES, Language
from recipes.ready_models.respelling.training import Material, frequencies, train_speller
from recipes.ready_models.rows.comments import texts_of
from recipes.ready_models.rows.everyday import everyday_comments
from recipes.ready_models.rows.written import written_comments


def build(data: Path | None, out: Path, *, seed: int, on_dev: bool) -> None:
    folder = require_data(data, sources.SETS)
    note("Training the speller")
    materials = [_material(folder, language, on_dev) for language in LANGUAGES]
    speller = train_speller(materials, seed)
    write_folder(out, *speller.stored())

    note("Scoring the speller")
    part: Part = "dev" if on_dev else "test"
    respeller = Respeller(tagger=open_tagger("ready:languages"), speller=speller)
    rows = [_scores(respeller, material, folder, part) for material in materials]
    english = [comment.text for comment in written_comments(part) if comment.language == "english"]
    chat = [sentence.latin for language in LANGUAGES for sentence in sources.written_sentences(language, part)]
    wikipedia = texts_of(everyday_comments(part, folder)["dakshina:hindi"])
    write_card(
        Path(__file__).parent,
        out,
        part=part,
        seed=seed,
        sources=table_rows(credits(sources.SETS)),
        scores=table_rows(rows),
        english=scores.changed_share(respeller, english),
        chat_speed=round(scores.words_a_second(respeller, chat), -3),
        wikipedia_speed=round(scores.words_a_second(respeller, wikipedia), -3),
    )


def _material(folder: Path, language: Language, on_dev: bool) -> Material:
    lexicon_pairs = sources.dakshina_pairs(folder, language, "train")
    if not on_dev:
        lexicon_pairs += sources.dakshina_pairs(folder, language, "dev")
    sentences = sources.written_sentences(language, "train")
    if language.code == "bn":
        sentences += sources.banth_sentences(folder)
    chat_pairs = [pair for sentence in sentences for pair in sources.sentence_pairs(sentence, language)]
    return Material(
        language=language,
        lexicon_pairs=lexicon_pairs,
        chat_pairs=sources.listed_pairs(language) + chat_pairs,
        word_counts=sources.word_counts(folder, language),
        encoder_words=sources.encoder_words(language),
    )


def _scores(respeller: Respeller, material: Material, folder: Path, part: Part) -> list[str]:
    """One language's row of the card."""
    language = material.language
    learned = {pair.native for pair in material.lexicon_pairs + material.chat_pairs}
    pairs = [pair for pair in sources.dakshina_pairs(folder, language, part) if pair.native not in learned]
    shares = [
        scores.accuracy(scores.by_sound_key(frequencies(material)), pairs),
        scores.accuracy(scores.by_speller(respeller.speller, language.code), pairs),
        *scores.chat_shares(respeller, sources.written_sentences(language, part)),
    ]
    return [language.name.title(), f"{len({pair.native for pair in pairs}):,}", *(f"{share:.2f}" for share in shares)]
