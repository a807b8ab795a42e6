"""The texts of the public sets that have no labels."""

from pathlib import Path

from khichdi.data.public.catalogue import public_set
from khichdi.tables import read_columns
from khichdi.tables.files import read_text

_CODES = {
    "bengali": "bn",
    "gujarati": "gu",
    "hindi": "hi",
    "kannada": "kn",
    "malayalam": "ml",
    "marathi": "mr",
    "punjabi": "pa",
    "tamil": "ta",
    "telugu": "te",
    "urdu": "ur",
}


def blp25(folder: Path) -> list[str]:
    return [row.cells[0] for path in public_set("blp25_bn_text").paths(folder) for row in read_columns(path, ["text"])]


def commonvoice(folder: Path, language: str) -> list[str]:
    code = "pa-IN" if language == "punjabi" else _CODES[language]
    return _lines(folder / "commonvoice" / code / "sentence-collector.txt")


def dakshina(folder: Path, language: str) -> list[str]:
    """Its romanised sentences."""
    return _lines(folder / "dakshina" / f"{_CODES[language]}.romanized.rejoined.dev.roman.txt")


def hinglish_top(folder: Path, language: str) -> list[str]:
    column = ["english", "hinglish"].index(language)
    return [line.split("\t")[column] for path in public_set("hinglish_top").paths(folder) for line in _lines(path)[1:]]


def ntrex(folder: Path, language: str) -> list[str]:
    """In every language, the same sentences in the same order."""
    ending = {"english": "src.eng", "punjabi": "ref.pan"}.get(language, f"ref.{language[:3]}")
    return _lines(folder / "ntrex" / f"newstest2019-{ending}.txt")


def setu_words(folder: Path, language: str) -> list[str]:
    return list(dict.fromkeys(_lines(folder / "setu_words" / f"{language}.txt")))


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).split("\n") if line.strip()]
