"""Results as text, Markdown, LaTeX or a notebook's HTML. In each, users' text stays text."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from khichdi.evaluation.verdict import Verdict
from khichdi.reports import markup
from khichdi.reports.sections import Page, Terminal
from khichdi.runtime.console import print_table, printable
from khichdi.settings import TableStyle

Section = Callable[[Page], None]  # puts something on a page
# An underscore within a word is plain in Markdown, and a dollar sign starts a formula on GitHub and in notebooks.
_IN_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # at the start of a row, they would be arguments of the \\ above
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_NUMBER = re.compile(r"(< )?[-+]?[\d.,]*( .*\d\)?)?|n/a")


class Rendered(ABC):
    """What shows itself in a terminal, a notebook or a paper."""

    @abstractmethod
    def render(self, style: str) -> str: ...

    def to_markdown(self) -> str:
        return self.render("markdown")

    def to_latex(self) -> str:
        """It needs the package booktabs."""
        return self.render("latex")

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.render("html")}</div>'

    def __repr__(self) -> str:
        return self.render("text")


@dataclass(frozen=True, repr=False)
class ResultTable(Rendered):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def render(self, style: str) -> str:
        if style == "html":
            return markup.table(self.header, self.rows)
        if style == "text":
            print_table(self.header, self.rows, text := io.StringIO())
            return "\n".join(map(str.rstrip, text.getvalue().splitlines()))
        head, *body = ([_escaped(cell, style) for cell in row] for row in [self.header, *self.rows])
        are_numbers = [at > 0 and all(_NUMBER.fullmatch(row[at]) for row in self.rows) for at in range(len(head))]
        if style == "markdown":
            rule = ["--:" if is_number else "---" for is_number in are_numbers]
            return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
        first, *lines = (" & ".join(row) + r" \\" for row in [head, *body])
        opening = rf"\begin{{tabular}}{{{''.join('lr'[is_number] for is_number in are_numbers)}}}"
        return "\n".join([opening, r"\toprule", first, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"])


@dataclass(frozen=True, repr=False)
class _Words(Rendered):
    text: str
    level: int = 0  # of a heading

    def render(self, style: str) -> str:
        if style == "html":
            return markup.element(f"h{self.level + 1}" if self.level else "p", self.text)
        text = _escaped(self.text, style)
        if not self.level:
            return text
        return rf"\{'sub' * (self.level - 1)}section*{{{text}}}" if style == "latex" else f"{'#' * self.level} {text}"


class Document(Terminal, Rendered):
    """A page that keeps what `show` puts on it."""

    def __init__(self, show: Section) -> None:
        self.parts: list[Rendered] = []
        show(self)

    def verdict(self, verdict: Verdict, subject: str = "") -> None:
        self.paragraph(f"Verdict: {verdict.text}")
        self.paragraph(f"Next: {verdict.next_step}")
        for each in verdict.warnings:
            self.warning(each)

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(_Words(text, level))

    def paragraph(self, text: str) -> None:
        self.parts.append(_Words(text))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        self.parts.append(ResultTable(header, list(rows)))

    def render(self, style: str) -> str:
        return "\n\n".join(part.render(style) for part in self.parts)


def print_as(style: TableStyle, show: Section) -> None:
    """Plain text goes straight to the terminal, whose width it needs."""
    if style == "text":
        show(Terminal())
    else:
        print(f"\n{Document(show).render(style)}")


def _escaped(text: str, style: str) -> str:
    text = printable(text)
    if style == "markdown":
        return _IN_MARKDOWN.sub(r"\\\g<0>", text)
    return text.translate(_IN_LATEX) if style == "latex" else text
