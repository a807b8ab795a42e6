"""The one report writer: a single HTML file with no script and no outside assets."""

import base64
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from khichdi.evaluation.verdict import Verdict
from khichdi.reports import markup
from khichdi.reports.markup import element, prose
from khichdi.runtime.workers import by_leader
from khichdi.storage.files import write_text
from khichdi.storage.folder import REPORT

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report:
    def __init__(self, title: str, about: str = "") -> None:
        """`about` names the model."""
        self._title = title
        self._opening = [element("p", about, class_="about")] if about else []
        self._parts: list[str] = []

    def verdict(self, verdict: Verdict, subject: str = "") -> None:
        """Whenever it is given, it goes to the top, after any earlier one."""
        title = f"Verdict on {subject}:" if subject else "Verdict:"
        self._opening += [
            '<div class="verdict">',
            f"<p>{element('strong', title)} {prose('span', verdict.text)}",
            f"<p><strong>Next:</strong> {prose('span', verdict.next_step)}",
            *(prose("p", warning, class_="warning") for warning in verdict.warnings),
            "</div>",
        ]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(element(f"h{level}", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(prose("p", text))

    def warning(self, text: str) -> None:
        self._parts.append(prose("p", text, class_="warning"))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self._parts.append(markup.table(header, rows))

    def matrix(self, labels: Sequence[str], counts: NDArray) -> None:
        self._parts.append(markup.matrix(labels, counts))

    def figure(self, figure: "Figure", description: str) -> None:
        picture = io.StringIO()
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(picture, format="svg", metadata=no_metadata)
        self.chart(picture.getvalue(), description)

    def chart(self, svg: str, description: str) -> None:
        encoded = base64.b64encode(svg.encode()).decode()
        self._parts.append(f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{encoded}">')

    def legend(self, colours: Mapping[str, str]) -> None:
        """By name. It is text beside the picture, so that the browser shapes Indic letters and wraps a long name."""
        items = (
            f"<li>{element('span', '●', style=f'color: {colour}')}&nbsp;{element('span', name)}</li>"
            for name, colour in colours.items()
        )
        self._parts.append(f'<ul class="legend">{"".join(items)}</ul>')

    @contextmanager
    def folded(self, title: str) -> Iterator[None]:
        """What is added within the block shows when its title is clicked."""
        self._parts.append(f"<details>{element('summary', title)}")
        yield
        self._parts.append("</details>")

    @by_leader
    def save(self, path: Path) -> None:
        style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
        head = [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(self._title)}</title>",
            f"<style>\n{style}</style>",
            element("h1", self._title),
        ]
        write_text(path, "\n".join([*head, *self._opening, *self._parts, "</html>\n"]))

    def as_section(self) -> str:
        return "\n".join([element("h2", self._title), *self._opening, *self._parts])


def amend_report(folder: Path, topic: str, change: Report | None) -> None:
    """Keep a model folder's report current: put a change to the model at its top, in place of the last on this topic.

    With None, the change has been undone. A folder with no report is left with none.
    """
    path = folder / REPORT
    if not path.is_file():
        return
    mark = f"<!--{topic.encode(errors='replace').hex()}-->"
    page = re.sub(f"{mark}.*{mark}", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    if change:
        caution = element("p", "What follows is from before this change, and does not count it.", class_="about")
        page = page.replace("</h1>", f"</h1>{mark}\n{change.as_section()}\n{caution}<hr>{mark}", 1)
    write_text(path, page)


def write_results(out: Path, results: dict[str, Any], report: Report) -> None:
    """What every recipe leaves."""
    by_leader(write_text)(out / "results.json", json.dumps(results, indent=1) + "\n")
    report.save(out / "report.html")
    print(f"\nresults.json and report.html are in {out}")
