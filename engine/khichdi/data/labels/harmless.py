"""Which class's name says that a row is harmless. Each function takes a label's key."""

import re

_HARMLESS = re.compile(
    r"not|none|ok|normal|clean|safe|benign|ham|harmless"
    r"|(not|non|no)[ _-]?(hat|offens|abus|toxic|spam|hostil|misog|bully).*"
)


def says_harmless(key: str) -> bool:
    return bool(_HARMLESS.fullmatch(key))


def says_no(key: str) -> bool:
    """Weaker evidence: it depends on the question, which may have been "is this safe?"."""
    return key in ("no", "false")
