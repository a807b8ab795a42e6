"""Which class's name says that a row is harmless. Each function takes a label's key."""

import re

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
