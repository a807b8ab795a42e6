"""A report's two charts, as SVG. Matplotlib would take over a second for them, as long as a small training does."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from khichdi.evaluation.metrics import TradeOff

# Tableau's ten.
COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"]

# In pixels. Both axes run from 0 to 1.
_LEFT, _TOP, _RIGHT, _BOTTOM = 56, 16, 372, 282
_WIDTH, _HEIGHT = _RIGHT + 18, _BOTTOM + 46
_TICKS = np.linspace(0, 1, 6)


def precision_against_recall(lines: Iterable[tuple[TradeOff, float, float]]) -> str:
    """Each is a class's curve over all thresholds, then the recall and precision of the model's predictions."""
    curves, dots = [], []
    for colour, (curve, recall, precision) in zip(COLOURS, lines, strict=False):
        curves.append(_line(curve.recall, curve.precision, style=f'stroke="{colour}" stroke-width="1.6"'))
        dots.append(_dot(recall, precision, radius=4, style=f'fill="{colour}" stroke="black"'))
    return _chart([*curves, *dots], across="recall", up="precision")


def reliability(confidence: NDArray, accuracy: NDArray, rows: NDArray) -> str:
    """A dot for each bin of predictions, whose area shows its share of the rows."""
    diagonal = _line([0, 1], [0, 1], style='stroke="grey" stroke-dasharray="5 3"')
    radii = np.sqrt(4 + 180 * rows / rows.sum())
    dots = [
        _dot(x, y, radius=radius, style=f'fill="{COLOURS[0]}" opacity="0.8"')
        for x, y, radius in zip(confidence, accuracy, radii, strict=True)
    ]
    return _chart([diagonal, *dots], across="stated probability", up="share that is right")


def _chart(marks: Iterable[str], *, across: str, up: str) -> str:
    """`across` and `up` name the axes."""
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" viewBox="0 0 {_WIDTH} {_HEIGHT}"',
        ' font-family="system-ui, sans-serif" font-size="13" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for tick, (x, y) in zip(_TICKS, _pixels(_TICKS, _TICKS), strict=True):
        parts.append(_line([tick, tick], [0, 1], style='stroke="#e6e6e6"'))
        parts.append(_line([0, 1], [tick, tick], style='stroke="#e6e6e6"'))
        parts.append(f'<text x="{x:g}" y="{_BOTTOM + 18}">{tick:.1f}</text>')
        parts.append(f'<text x="{_LEFT - 7}" y="{y + 4:g}" text-anchor="end">{tick:.1f}</text>')
    parts.append(_line([0, 0, 1], [1, 0, 0], style='stroke="black"'))
    parts.append(f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_BOTTOM + 38}">{across}</text>')
    parts.append(f'<text transform="translate(16 {(_TOP + _BOTTOM) / 2}) rotate(-90)">{up}</text>')
    return "".join([*parts, *marks, "</svg>"])


def _line(xs: ArrayLike, ys: ArrayLike, *, style: str) -> str:
    """A curve has a point for each row. Those that fall on the one before are left out."""
    points = _pixels(xs, ys)
    has_moved = np.diff(points, axis=0, prepend=np.nan).any(1)
    listed = " ".join(f"{x:g},{y:g}" for x, y in points[has_moved].tolist())
    return f'<polyline points="{listed}" fill="none" stroke-linejoin="round" {style}/>'


def _dot(x: float, y: float, *, radius: float, style: str) -> str:
    [(left, top)] = _pixels([x], [y])
    return f'<circle cx="{left:g}" cy="{top:g}" r="{radius:.1f}" {style}/>'


def _pixels(xs: ArrayLike, ys: ArrayLike) -> NDArray[np.float64]:
    """(points, 2), to half a pixel."""
    exact = np.column_stack([_LEFT + (_RIGHT - _LEFT) * np.asarray(xs), _BOTTOM - (_BOTTOM - _TOP) * np.asarray(ys)])
    return np.round(2 * exact) / 2
