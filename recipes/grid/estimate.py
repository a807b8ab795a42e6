"""How long some cells will take, from a few real steps of each backbone on this machine."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.estimators.backbones import Backbone, start_from
from khichdi.estimators.networks import Coach
from khichdi.estimators.settings import NetworkSettings
from khichdi.text.tokens import sentences_of
from khichdi.training.devices import choose_device
from khichdi.training.method import Method
from recipes.grid.cells import Cell, Study

_SCORING = 1.1  # the dev and test rows add about so much
_SOFT_PENALTY = 1.2
_TAG_TOKENS = 1.6  # how much longer a text gets


def runnable(cells: Sequence[Cell], study: Study) -> tuple[list[Cell], list[str]]:
    """The cells whose backbone loads, and why the others' do not. Notes the time that the former will take."""
    ready, failures, seconds = [], [], 0.0
    for name in dict.fromkeys(cell.method.backbone for cell in cells):
        own = [cell for cell in cells if cell.method.backbone == name]
        try:
            seconds += _seconds(own, study)
            ready += own
        except InputError as error:
            failures.append(str(error))
            note(f"Skipping {len(own)} of the cells: {error}")
    if ready:
        time = f"{seconds / 3600:.1f} hours" if seconds > 2 * 3600 else f"{max(seconds / 60, 1):.0f} min"
        note(f"Cells to run: {len(ready)}. Estimated time: {time}")
    elif not cells:
        note("Every cell is done")
    return ready, failures


def _seconds(cells: Sequence[Cell], study: Study) -> float:
    """For cells of one backbone."""
    method = Method(backbone=cells[0].method.backbone, epochs=1)
    rows = study.corpora[cells[0].data].parts["train"]
    rows = rows.subset(np.arange(min(len(rows.texts), 96 if method.is_pretrained else 1600)))
    sentences = sentences_of(rows.texts)
    backbone = start_from(method, sentences, NetworkSettings(), seed=0, verbose=False)
    sequences = backbone.embedder.encode(sentences)
    coach = Coach(method=method, metric=study.metric, device=choose_device(study.device), checkpoints=None)
    coach.train(backbone, rows.subset(np.arange(2)), sequences[:2], seed=0, title=None)  # compiles the kernels
    start = perf_counter()
    coach.train(backbone, rows, sequences, seed=0, title=None)
    seconds_per_row = (perf_counter() - start) / len(sequences)
    return seconds_per_row * sum(_row_passes(cell, backbone, study) for cell in cells)


def _row_passes(cell: Cell, backbone: Backbone, study: Study) -> float:
    rows, tasks = study.corpora[cell.data].parts["train"].targets.shape
    networks = {"hard": 1, "single": tasks}.get(cell.method.sharing, tasks * _SOFT_PENALTY)
    tagging = study.taggings.get(cell.tags)
    length = _TAG_TOKENS if tagging and tagging.mode != "embedding" else 1
    return rows * backbone.plan(rows, cell.method).epochs * networks * length * _SCORING
