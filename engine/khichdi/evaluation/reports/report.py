"""The one report writer: a single HTML file with no script and no outside assets.

Every string is escaped, so users' text stays text.
"""

import base64
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from khichdi.storage.files import write_text
from khichdi.workers import by_leader

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
h1, h2, p { overflow-wrap: anywhere }
img { max-width: 100% }
summary { cursor: pointer; padding: .2rem 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .8rem 0 }
th, td { padding: .3rem 1.2rem .3rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e6e6e6 }
td { overflow-wrap: break-word; max-width: 34rem }
.matrix td, .matrix th + th { text-align: right; padding: .3rem .8rem }
.warning { background: #fff3d6; border-left: 4px solid #d98e04; padding: .7rem 1rem }
"""


class Report:
    def __init__(self, title: str) -> None:
        self._parts = [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            _element("title", title),
            f"<style>{_STYLE}</style>",
            _element("h1", title),
        ]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(_element(f"h{level}", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(_element("p", text))

    def warning(self, text: str) -> None:
        self._parts.append(f'<p class="warning">{escape(text)}</p>')

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._parts += ['<div class="scroll"><table>', *lines, "</table></div>"]

    def matrix(self, labels: Sequence[str], counts: NDArray) -> None:
        """A confusion matrix, shaded by each row's shares. A table, since a browser has the fonts for any label."""
        lines = [_row("th", ["true \\ predicted", *(str(at + 1) for at in range(len(labels)))])]
        for at, (label, row) in enumerate(zip(labels, counts, strict=True), start=1):
            shades = zip(row, 0.75 * row / max(row.sum(), 1), strict=True)
            cells = (f'<td style="background: rgb(66 146 198 / {shade:.2f})">{n:,}</td>' for n, shade in shades)
            lines.append(f"<tr>{_element('th', f'{at}. {label}')}{''.join(cells)}</tr>")
        self._parts += ['<div class="scroll"><table class="matrix">', *lines, "</table></div>"]

    def figure(self, figure: Figure, description: str) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        encoded = base64.b64encode(picture.getvalue()).decode()
        self._parts.append(f'<p><img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}"></p>')

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """What is added within the block shows when its title is clicked."""
        self._parts.append(f"<details>{_element('summary', title)}")
        yield
        self._parts.append("</details>")

    @by_leader
    def save(self, path: Path) -> None:
        write_text(path, "\n".join([*self._parts, "</html>\n"]))


def write_results(out: Path, results: dict[str, Any], report: Report) -> None:
    """What every recipe leaves."""
    by_leader(write_text)(out / "results.json", json.dumps(results, indent=1) + "\n")
    report.save(out / "report.html")
    print(f"\nresults.json and report.html are in {out}")


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(_element(tag, cell) for cell in cells) + "</tr>"
