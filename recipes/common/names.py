"""Names and constants that the recipes share. This imports no torch."""

NO_TAGS = "none"
TEXT_RULES = 1  # the version by which the papers' results were measured


def short_name(backbone: str) -> str:
    return backbone.rstrip("/").rpartition("/")[2]
