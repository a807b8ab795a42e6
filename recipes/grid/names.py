"""Names that the papers' tables and the cells share. This imports no torch."""

NO_TAGS = "none"


def short_name(backbone: str) -> str:
    return backbone.rstrip("/").rpartition("/")[2]
