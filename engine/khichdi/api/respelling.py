"""`khichdi.respell`"""

from collections.abc import Collection, Iterable
from typing import overload

from khichdi.data.arrays import texts_of
from khichdi.errors import InputError
from khichdi.tagging.respelling.respeller import ready_respeller
from khichdi.text.writing_systems import LANGUAGES


@overload
def respell(texts: str, language: str | None = None) -> str: ...  # type: ignore[overload-overlap]
@overload
def respell(texts: Iterable[str], language: str | None = None) -> list[str]: ...
def respell(texts: str | Iterable[str], language: str | None = None) -> str | list[str]:
    """A text, or each of several, with its romanised Indic words in their own script. All else stays as it is.

    >>> respell("itni nafrat kyun, @rahul? Please stop")
    'इतनी नफरत क्यों, @rahul? Please stop'

    `language` is a code or a name, such as "ta" or "Tamil". Without it, each text's own is found.
    Romanised Urdu is written in Devanagari.
    """
    respeller = ready_respeller()
    code = None if language is None else _code_of(language, respeller.speller.blocks)
    if isinstance(texts, str):
        return respeller.respell(texts_of([texts]), code)[0]
    return respeller.respell(texts_of(texts), code)


def _code_of(language: str, codes: Collection[str]) -> str:
    known = {name: names[0] for languages in LANGUAGES.values() for names in languages for name in names}
    code = known.get(str(language).strip().lower(), "")
    if code == "ur":
        return "hi"
    if code not in codes:
        raise InputError(f"cannot respell the language {language!r}: choose from {', '.join([*codes, 'ur'])}")
    return code
