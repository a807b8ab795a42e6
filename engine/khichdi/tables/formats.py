"""Telling a text file's format from its first lines, where its name says nothing or is wrong."""

import json
from collections.abc import Sequence

from khichdi.settings import Format
from khichdi.tables.exports import EXPORTS, Export


def format_by_content(lines: Sequence[str], by_name: Format | None) -> Format | None:
    """JSON or JSON Lines, or else what the name says."""
    head = _filled(lines)
    if not head or by_name not in (None, "json", "jsonl"):
        return by_name
    first = head[0]
    if any(export.json_in(first) != first for export in EXPORTS):
        return "json"
    if _is_object(first) and (len(head) > 1 or by_name != "json"):
        return "jsonl"
    if first in ("[", "{") or first.startswith(("[{", "[ {")) or (len(head) == 1 and first.startswith('["')):
        return "json"
    if first.startswith('{"') and first.endswith("[") and by_name != "jsonl":  # a reply, with a line for each row
        return "json"
    if len(head) > 1 and sum(map(_is_object, head)) >= len(head) / 2:  # the first line is cut
        return "jsonl"
    return by_name


def export_by_content(lines: Sequence[str], by_name: Format | None) -> Export | None:
    """The tool whose own format the lines are in."""
    head = _filled(lines)
    return next((export for export in EXPORTS if head and export.writes_lines(head, by_name)), None)


def _filled(lines: Sequence[str]) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and bool(json.loads(line, strict=False))
    except (ValueError, RecursionError):
        return False
