"""Results as text, Markdown, LaTeX or a notebook's HTML. In each, users' text stays text.

The tables are written here since tabulate escapes nothing in Markdown, nor a bracket that starts a row of LaTeX.
"""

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
_HYPHEN_BEFORE_HYPHEN = re.compile(r"-(?=-)")  # LaTeX would join them into a dash, and spoil a flag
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
        if style == "markdown":
            return self._as_markdown()
        if style == "latex":
            return self._as_latex()
        return self._as_text()

    def _as_text(self) -> str:
        printed = io.StringIO()
        print_table(self.header, self.rows, printed)
        return "\n".join(line.rstrip() for line in printed.getvalue().splitlines())

    def _as_markdown(self) -> str:
        head, *body = self._escaped_rows("markdown")
        rule = ["--:" if is_numeric else "---" for is_numeric in self._numeric_columns()]
        return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])

    def _as_latex(self) -> str:
        head, *body = (" & ".join(row) + r" \\" for row in self._escaped_rows("latex"))
        alignments = "".join("r" if is_numeric else "l" for is_numeric in self._numeric_columns())
        opening = rf"\begin{{tabular}}{{{alignments}}}"
        return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])

    def _escaped_rows(self, style: str) -> list[list[str]]:
        """The header first."""
        return [[_escaped(cell, style) for cell in row] for row in [self.header, *self.rows]]

    def _numeric_columns(self) -> list[bool]:
        """The first column names the rows, even if by numbers."""
        columns = range(len(self.header))
        return [column > 0 and all(_NUMBER.fullmatch(row[column]) for row in self.rows) for column in columns]


@dataclass(frozen=True, repr=False)
class _Heading(Rendered):
    text: str
    level: int

    def render(self, style: str) -> str:
        if style == "html":
            return markup.element(f"h{self.level + 1}", self.text)
        text = _escaped(self.text, style)
        if style == "latex":
            return rf"\{'sub' * (self.level - 1)}section*{{{text}}}"
        return f"{'#' * self.level} {text}"


@dataclass(frozen=True, repr=False)
class _Paragraph(Rendered):
    text: str

    def render(self, style: str) -> str:
        if style == "html":
            return markup.prose("p", self.text)
        pieces = [_escaped(piece, style) for piece in markup.COMMAND.split(self.text)]
        commands = slice(1, None, 2)
        pieces[commands] = [_as_code(command, style) for command in pieces[commands]]
        return "".join(pieces)


class Document(Terminal, Rendered):
    """A page that keeps what `show` puts on it."""

    def __init__(self, show: Section) -> None:
        self.parts: list[Rendered] = []
        show(self)

    def verdict(self, verdict: Verdict, subject: str = "") -> None:
        self.paragraph(f"Verdict: {verdict.text}")
        self.paragraph(f"Next: {verdict.next_step}")
        for warning in verdict.warnings:
            self.warning(warning)

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(_Heading(text, level))

    def paragraph(self, text: str) -> None:
        self.parts.append(_Paragraph(text))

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
    if style == "latex":
        return _HYPHEN_BEFORE_HYPHEN.sub("-{}", text.translate(_IN_LATEX))
    return text


def _as_code(command: str, style: str) -> str:
    return rf"\texttt{{{command}}}" if style == "latex" else f"`{command}`"
