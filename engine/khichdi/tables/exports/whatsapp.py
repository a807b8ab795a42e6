"""A chat as WhatsApp exports it. A message starts with a time stamp, in the phone's locale, and may go on for lines.

Android writes `03/02/24, 9:14 pm - Asha: text`, and an iPhone `[03/02/24, 21:14:05] Asha: text`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from khichdi.settings import Format
from khichdi.tables.exports.export import Export
from khichdi.tables.table import Row, Table

_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_MONTH = r"[^\s\d\[\],:/-]{3,12}"  # its name: \w would miss the vowel signs
_DATE = (  # \d is a digit of any script
    rf"(?:\d{{1,4}}[./-] ?(?:\d{{1,2}}|{_MONTH})[./-] ?\d{{1,4}}"
    rf"|(?:\d{{1,2}}\.? {_MONTH}|{_MONTH} \d{{1,2}}),? \d{{4}})"
)
_DAY = r"\d{1,2}[./-]\d{1,2}"  # messages that were copied from the app have no year
_TIME = r"\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_BETWEEN = r"[^\d\t\[\]]{1,24}"  # a comma, and words such as "at" or "रात"
_PERIOD = r"[^\d\t\[\],:]{0,24}?"  # "pm", "p. m.", "in the evening"
_STAMP = rf"(?P<time>{_DATE}{_BETWEEN}{_TIME}{_PERIOD}|{_PERIOD}{_TIME}{_BETWEEN}{_DATE})"
_ANDROID = re.compile(rf"{_STAMP}\s[-\u2013]\s")
_IPHONE = re.compile(rf"\[{_STAMP}\]\s")
_COPIED = re.compile(rf"\[(?P<time>{_DAY}{_BETWEEN}{_TIME}{_PERIOD}|{_TIME}{_BETWEEN}{_DAY})\]\s")
# A colon within quotes is in a line of the app's, such as: Asha changed the subject to "Match: day 2"
_SENDER = re.compile(r'(?P<sender>(?:[^"“”„«»\n]|["“„«][^"“”„«»\n]*["“”»]){1,100}?):(?:\s|$)')


class WhatsApp(Export):
    def writes_lines(self, head: Sequence[str], by_name: Format | None) -> bool:
        if by_name:
            return False
        stamped = [bool(_layout_of(line)) for line in head]
        return stamped[0] or sum(stamped) > len(head) / 2

    def read_lines(self, name: str, lines: Iterator[str]) -> Table:
        rows = (_row_of(number, source) for number, source in _entries(lines))
        return Table(name, ["time", "sender", "text"], filter(None, rows))


def _visible(text: str) -> str:
    return _DIRECTION_MARKS.sub("", text)


def _layout_of(line: str) -> re.Pattern[str] | None:
    visible = _visible(line)
    return next((layout for layout in (_ANDROID, _IPHONE, _COPIED) if layout.match(visible)), None)


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines from each stamp to the next, with the first one's number. A stamp in another layout was pasted in."""
    layout = None
    start = 1
    entry: list[str] = []
    for number, line in enumerate(lines, start=1):
        layout = layout or _layout_of(line)
        if layout and layout.match(_visible(line)):
            yield start, "".join(entry)
            start, entry = number, []
        entry.append(line)
    yield start, "".join(entry)


def _row_of(number: int, source: str) -> Row | None:
    """None for what the app itself wrote."""
    visible = _visible(source).replace("\r\n", "\n")
    stamp = _ANDROID.match(visible) or _IPHONE.match(visible) or _COPIED.match(visible)
    if not stamp:  # the file starts within a message
        return Row(number, ["", "", visible.strip()], source) if visible.strip() else None
    heading = _SENDER.match(visible, stamp.end())
    if not heading or (stamp.re is _IPHONE and _is_from_the_app(source)):
        return None
    return Row(number, [stamp["time"], heading["sender"].strip(), visible[heading.end() :].strip()], source)


def _is_from_the_app(source: str) -> bool:
    """On an iPhone its lines have a sender too, and then a left-to-right mark."""
    _, _, text = source.partition(": ")
    return text.startswith("\u200e")
