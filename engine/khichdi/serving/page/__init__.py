"""The page for trying comments."""

import json
from importlib.resources import files

from khichdi.text.writing_systems import LANGUAGES

_LONGEST_CODE = 3


def whole_page() -> str:
    """With its style and script in it, so that it is one request, and a content policy can name them by hash."""
    page, style, *scripts = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "drawing.js", "languages.js", "asking.js")
    )
    names = f"const LANGUAGE_NAMES = new Map({json.dumps(list(_language_names().items()))});"
    return page.format(style=style, script="\n".join([names, *scripts]))


def _language_names() -> dict[str, str]:
    """By each tag that stands for one, in lower case."""
    names = {}
    for languages in LANGUAGES.values():
        for tags in languages:
            name = next(tag for tag in tags if len(tag) > _LONGEST_CODE)
            names.update(dict.fromkeys(tags, name.capitalize()))
    return names
