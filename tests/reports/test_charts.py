from xml.etree import ElementTree

import numpy as np
import pytest

from khichdi.evaluation.metrics import TradeOff
from khichdi.reports import charts


def shapes(svg, name):
    return [shape.attrib for shape in ElementTree.fromstring(svg).findall(f"{{*}}{name}")]


def points_of(line):
    return np.array([point.split(",") for point in line["points"].split()], float)


def test_a_dot_lies_where_its_bin_does_and_grows_with_its_rows():
    svg = charts.reliability(np.array([0.5, 1.0]), np.array([0.25, 1.0]), np.array([10, 90]))
    origin, corner = points_of(shapes(svg, "polyline")[-1])
    small, large = shapes(svg, "circle")
    places = np.array([[dot["cx"], dot["cy"]] for dot in (small, large)], float)
    assert (places - origin) / (corner - origin) == pytest.approx(np.array([[0.5, 0.25], [1, 1]]), abs=0.002)
    assert float(small["r"]) < float(large["r"])


def test_a_curve_of_many_rows_stays_small():
    random = np.random.default_rng(0)
    probabilities = random.random(100_000)
    curve = TradeOff.of(probabilities, random.random(100_000) < probabilities)
    svg = charts.precision_against_recall([(curve, 0.75, 0.75)])
    line = shapes(svg, "polyline")[-1]
    assert line["stroke"] == shapes(svg, "circle")[0]["fill"] == charts.COLOURS[0]
    assert 500 < len(points_of(line)) < 3000
