"""A run's output: tables on the terminal, JSON, and a page with plots."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from benchmarks.harness import machine
from benchmarks.harness.measuring import Row, Setup
from khichdi.evaluation.verdict import Verdict
from khichdi.reports.plots import new_figure
from khichdi.reports.report import Report
from khichdi.reports.sections import Page, Terminal
from khichdi.runtime.console import note
from khichdi.storage.files import write_text

_JOB_COLUMNS = ["job", "case", "device", "peer", "ours: median (range)", "theirs", "speed-up", "share of the limit"]


class Table(NamedTuple):
    """Figures that are not a pair of timings."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Mapping[str, Any]  # the same, for JSON

    @classmethod
    def of(cls, title: str, figures: Mapping[str, Mapping[str, float]], form: str | None = None) -> "Table":
        """figures: by row, then by column."""
        rows = [[name, *map(form.format if form else _three_digits, row.values())] for name, row in figures.items()]
        return cls(title, ["", *next(iter(figures.values()))], rows, figures)

    def show(self, page: Page) -> None:
        page.heading(self.title)
        page.table(self.header, self.rows)


class Results(NamedTuple):
    setup: Setup
    rows: list[Row]
    tables: list[Table]
    skipped: dict[str, str]  # why, by job

    def write(self, json_file: Path, page_file: Path) -> None:
        records, report = list(map(self._record, self.rows)), Report("khichdi beside its peers")
        for page in (report, Terminal()):
            page.verdict(self._verdict())
            page.paragraph(self._conditions())
            if self.rows:
                page.heading("Jobs")
                if page is report:
                    report.figure(_plot_speed_ups(self.rows), "Each job's speed-up")
                    report.figure(_plot_shares(self.rows, records), "Each job's share of the machine's limit")
                page.table(_JOB_COLUMNS, map(_cells, self.rows, records))
            for table in self._all_tables():
                table.show(page)
        report.save(page_file)
        figures = {table.title: table.figures for table in self._all_tables()}
        setup = {"threads": self.setup.threads, "quick": self.setup.quick, "real_comments": bool(self.setup.data)}
        publish(json_file, {**setup, "rows": records, **figures, "skipped": self.skipped})
        note(f"Wrote {page_file}")

    def _verdict(self) -> Verdict:
        faster = sum(row.speed_up > 1 for row in self.rows)
        step = (
            "Run again without --quick before you quote a figure."
            if self.setup.quick
            else "Quote a figure with its machine."
        )
        warnings = [f"{job} was not measured: {reason}" for job, reason in self.skipped.items()]
        tally = f"khichdi is faster than its peer in {faster} of {len(self.rows)} timed cases."
        return Verdict(tally if self.rows else "These jobs have a table each, below.", step, warnings)

    def _conditions(self) -> str:
        found, setup = machine.description(), self.setup
        gpu = f"The GPU rows are from {found['gpu']}." if found["gpu"] else "GPU rows were not measured: there is none."
        comments = "real" if setup.data else "made-up"
        return f"{setup.threads} threads of {found['processor']}, on {comments} comments. {gpu}"

    def _record(self, row: Row) -> dict[str, Any]:
        least, bound = machine.least_seconds(row.work, row.device, row.threads or self.setup.threads)
        times = {"our_time": row.our_time._asdict(), "peer_time": row.peer_time._asdict(), "speed_up": row.speed_up}
        limit = {"share_of_limit": least / row.our_time.median, "limit": bound}
        return {"job": row.job, "case": row.case, "device": row.device, "peer": row.peer, **times, **limit}

    def _all_tables(self) -> list[Table]:
        used = dict.fromkeys((row.device, row.work.dtype, row.threads or self.setup.threads) for row in self.rows)
        limits = {
            f"{device}, {threads} thread{'s' * (threads > 1)}, {str(dtype).removeprefix('torch.')}": {
                "matrix GFLOPS": machine.matrix_rate(device, dtype, threads) / 1e9,
                "memory, GB a second": machine.bandwidth(device, threads) / 1e9,
            }
            for device, dtype, threads in used
        }
        return [*self.tables, Table.of("Limits", limits)] if limits else self.tables


def publish(path: Path, results: Mapping[str, Any], *tables: Table) -> None:
    """Print the tables, and write the results as JSON."""
    for table in tables:
        table.show(Terminal())
    write_text(path, json.dumps({"machine": machine.description(), **results}, indent=1) + "\n")
    note(f"Wrote {path}")


def _cells(row: Row, record: Mapping[str, Any]) -> list[str]:
    speed_up, share = f"{row.speed_up:.2f}×", f"{record['share_of_limit']:.1%}, {record['limit']}"
    return [row.job, row.case, row.device, row.peer, str(row.our_time), str(row.peer_time), speed_up, share]


def _three_digits(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def _plot_speed_ups(rows: Sequence[Row]) -> Figure:
    """Each line spans the speed-ups from our slowest call against the peer's quickest, to the reverse."""
    figure, axes = _figure_by_row(rows)
    lows, highs = np.transpose([np.divide(row.peer_time[1:3], row.our_time[2:0:-1]) for row in rows])
    axes.axvline(1, color="grey", linewidth=1, linestyle="--")
    axes.hlines(range(len(rows)), lows, highs, alpha=0.4)
    axes.plot([row.speed_up for row in rows], range(len(rows)), "o")
    axes.set(xscale="log", xlabel="times as fast as the peer")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=FuncFormatter(lambda ratio, _: f"{ratio:g}×"),
        minor_formatter=NullFormatter(),
    )
    return figure


def _plot_shares(rows: Sequence[Row], records: Sequence[dict[str, Any]]) -> Figure:
    figure, axes = _figure_by_row(rows)
    axes.barh(range(len(rows)), [record["share_of_limit"] for record in records], height=0.2)
    axes.set(xlabel="share of the machine's limit", xlim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _figure_by_row(rows: Sequence[Row]) -> tuple[Figure, Axes]:
    """A row's name stands above its mark, so that the figure fits a phone."""
    figure, (axes,) = new_figure(4.8, 0.7 + 0.55 * len(rows))
    axes.set(yticks=[], ylim=(len(rows) - 0.7, -0.8))
    axes.grid(axis="x", alpha=0.3)
    for at, row in enumerate(rows):
        name = f"{row.job}, {row.device}: {row.case}\nagainst {row.peer}"
        axes.text(0.01, at - 0.15, name, size=8, va="bottom", transform=axes.get_yaxis_transform())
    return figure, axes
