"""Which class's name says that a row is harmless."""

import re
from collections.abc import Sequence

from khichdi.data.labels.spelling import key_of

_HARMLESS = re.compile(
    r"not|none|ok|normal|clean|safe|benign|ham|harmless|keep|kept|allow(ed)?|approved?"
    r"|(not|non|no)[ _-]?(hat|offens|abus|toxic|spam|hostil|misog|bully).*"
)
_HARMFUL = re.compile(r"(hat|offens|abus|toxic|hostil).*|hof|off|(remov|delet)ed?|block(ed)?|flag(ged)?")


def says_harmless(key: str) -> bool:
    return bool(_HARMLESS.fullmatch(key))


def says_harmful(key: str) -> bool:
    return bool(_HARMFUL.fullmatch(key))


def says_no(key: str) -> bool:
    """Weaker evidence: it depends on the question, which may have been "is this safe?"."""
    return key in ("no", "false")


def harmless_of_two(labels: Sequence[object]) -> int | None:
    """Its number, if these are a filter's classes: one named as harmless, and one as harmful."""
    keys = list(map(key_of, labels))
    if len(keys) != 2:
        return None
    return next((number for number in (0, 1) if says_harmless(keys[number]) and says_harmful(keys[1 - number])), None)
