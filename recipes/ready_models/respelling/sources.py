"""What the speller learns from: native words with their counts, and pairs of a romanised word and its native form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from khichdi.data.public.parts import Part
from khichdi.tables.files import read_text
from khichdi.tagging.respelling.alphabet import BLOCK_SIZE, LONGEST_WORD
from khichdi.tagging.respelling.respeller import plain_letters
from khichdi.text.sounds import keys_of, skeletons_of
from khichdi.text.words import Words
from recipes.ready_models.rows import labelled
from recipes.ready_models.rows.comments import part_of
from recipes.ready_models.rows.everyday import everyday_comments
from recipes.ready_models.rows.written import written_comments

SETS = ["dakshina", "banth", "bdshs", "bn_harassment", "dravidian", "mold", "uli", "commonvoice", "ntrex", "setu_words"]
ENCODER, ENCODER_REVISION = "sentence-transformers/LaBSE", "836121a0533e5664b21c7aacc5d22951f2b8b25b"


class Language(NamedTuple):
    code: str
    name: str
    block: int


LANGUAGES = (
    Language("hi", "hindi", 0x900),
    Language("bn", "bengali", 0x980),
    Language("mr", "marathi", 0x900),
    Language("ta", "tamil", 0xB80),
    Language("te", "telugu", 0xC00),
    Language("kn", "kannada", 0xC80),
    Language("ml", "malayalam", 0xD00),
    Language("gu", "gujarati", 0xA80),
    Language("pa", "punjabi", 0xA00),
)
_WORD = re.compile("[A-Za-z]+|[\u0900-\u0963\u0970-\u0d7f]+")
_CHILLUS = dict(zip("ണനരലള", "ൺൻർൽൾ", strict=True))
_OLD_CHILLU = re.compile("([ണനരലള])\u0d4d\u200d")
_OPTIONAL_MARKS = re.compile("[\u200c\u200d]|(?<![डढ])\u093c")
_WRITTEN_WEIGHT = 3  # the written sentences are chat, which most other native text is not
_LISTED_COUNT = 3


class Pair(NamedTuple):
    latin: str
    native: str
    count: int = 1  # type: ignore[assignment]
    before: str | None = None  # its romanised neighbours, if it is from a sentence
    after: str | None = None


class Sentence(NamedTuple):
    latin: str
    native: str


def words_of(text: str) -> list[str]:
    """In one form: with no joiners, and without the dots that Hindi mostly leaves out."""
    text = _OLD_CHILLU.sub(lambda found: _CHILLUS[found[1]], unicodedata.normalize("NFC", text))
    return [plain_letters(word) for word in _WORD.findall(_OPTIONAL_MARKS.sub("", text))]


def is_native(word: str, language: Language) -> bool:
    is_in_block = all(language.block < ord(character) < language.block + BLOCK_SIZE for character in word)
    return is_in_block and word[0].isalpha() and not any(map(str.isdigit, word))


def dakshina_pairs(folder: Path, language: Language, part: Part) -> list[Pair]:
    """All spellings of a native word are in one part."""
    pairs = []
    for line in read_text(folder / "dakshina" / f"{language.code}.translit.sampled.dev.tsv").splitlines():
        native, latin, count = line.split("\t")
        pair = Pair(plain_letters(latin), "".join(words_of(native)), int(count))
        if _is_usable(pair, language) and part_of(pair.native) == part:
            pairs.append(pair)
    return pairs


def listed_pairs(language: Language) -> list[Pair]:
    """Short forms that a model wrote down. Each entry is a native word and its spellings: `नहीं:nhi,nai`."""
    path = Path(__file__).with_name("chat") / f"{language.code}.txt"
    entries = [entry.split(":") for entry in read_text(path).split()] if path.exists() else []
    return [Pair(latin, words_of(native)[0], _LISTED_COUNT) for native, forms in entries for latin in forms.split(",")]


def written_sentences(language: Language, part: Part) -> list[Sentence]:
    """A sentence in its own script is followed by its romanised form, which shares its labels' dictionary."""
    comments = [comment for comment in written_comments(part) if comment.language == language.name]
    return [Sentence(latin.text, native.text) for native, latin in pairwise(comments) if native.kinds is latin.kinds]


def banth_sentences(folder: Path) -> list[Sentence]:
    source = next(source for source in labelled.OPEN if source.name == "banth")
    allowed = {comment.text for comment in labelled.training_comments(source, folder)}
    rows = labelled.rows_of(source, "train", folder)
    return [Sentence(row["text"], row["bangla"]) for row in rows if row["text"].strip() in allowed]


def sentence_pairs(sentence: Sentence, language: Language) -> Iterator[Pair]:
    """Words are paired where their consonants agree, and in the gaps that have as many words on both sides."""
    latin, native = words_of(sentence.latin), words_of(sentence.native)
    if not latin or not native:
        return
    neighbours = ["", *latin, ""]
    matcher = SequenceMatcher(None, _skeletons(latin), _skeletons(native), autojunk=False)
    for _, start, end, native_start, native_end in matcher.get_opcodes():
        if end - start == native_end - native_start:
            for at, word in enumerate(native[native_start:native_end], start):
                pair = Pair(latin[at], word, before=neighbours[at], after=neighbours[at + 2])
                if _is_usable(pair, language):
                    yield pair


def word_counts(folder: Path, language: Language) -> Counter[str]:
    """In the training parts of the open sets. A word counts once in a text."""
    comments = [comment for comments in everyday_comments("train", folder).values() for comment in comments]
    comments += written_comments("train") * _WRITTEN_WEIGHT
    for source in labelled.OPEN:
        if source.language == language.name:
            comments += labelled.training_comments(source, folder)
    texts = [comment.text for comment in comments if comment.language == language.name and not comment.text.isascii()]
    texts += read_text(folder / "setu_words" / f"{language.name}.txt").splitlines()
    return Counter(word for text in texts for word in sorted(set(words_of(text))) if is_native(word, language))


def encoder_words(language: Language) -> list[str]:
    """The encoder's tokens that can start a word, the commonest first."""
    from huggingface_hub import hf_hub_download

    tokens = read_text(Path(hf_hub_download(ENCODER, "vocab.txt", revision=ENCODER_REVISION))).split("\n")
    return [word for token in tokens if token and is_native(token, language) for word in words_of(token)]


def _is_usable(pair: Pair, language: Language) -> bool:
    is_latin = pair.latin.isascii() and pair.latin.isalpha() and len(pair.latin) <= LONGEST_WORD
    return is_latin and pair.native != "" and is_native(pair.native, language)


def _skeletons(words: list[str]) -> list[str]:
    return skeletons_of(keys_of(Words.of(words), keep_others=True)).strings()
