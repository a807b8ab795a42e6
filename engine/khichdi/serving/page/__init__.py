"""The page for trying comments."""

from importlib.resources import files


def whole_page() -> str:
    """With its style and script in it, so that it is one request, and a content policy can name them by hash."""
    page, style, *scripts = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "drawing.js", "asking.js")
    )
    return page.format(style=style, script="\n".join(scripts))
