"""How long some cells will take, from a few real steps of each backbone on this machine."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from khichdi.errors import InputError
from khichdi.fit.backbones import open_backbone, plan_for
from khichdi.fit.networks import train_networks
from khichdi.runtime.console import note
from khichdi.settings import Settings
from khichdi.text.tokens import sentences_of
from recipes.common.cells import Cell, Study
from recipes.common.names import NO_TAGS, TEXT_RULES

_SCORING = 1.1  # the dev and test rows add about so much
_SOFT_PENALTY = 1.2  # and so does soft sharing's penalty
_TAG_TOKENS = 1.6  # how much longer a text gets


def runnable(cells: Sequence[Cell], study: Study) -> tuple[list[Cell], list[str]]:
    """The cells whose backbone loads, and why the others' do not. Notes the time that the former will take."""
    ready = []
    failures = []
    seconds = 0.0
    for name in dict.fromkeys(cell.settings.backbone for cell in cells):
        backbone_cells = [cell for cell in cells if cell.settings.backbone == name]
        try:
            seconds += _seconds(backbone_cells, study)
            ready += backbone_cells
        except InputError as error:
            failures.append(str(error))
            note(f"Skipping {len(backbone_cells)} of the cells: {error}")
    if ready:
        time = f"{seconds / 3600:.1f} hours" if seconds > 2 * 3600 else f"{max(seconds / 60, 1):.0f} min"
        note(f"Cells to run: {len(ready)}. Estimated time: {time}")
    elif not cells:
        note("Every cell is done")
    return ready, failures


def _seconds(cells: Sequence[Cell], study: Study) -> float:
    """For cells of one backbone."""
    settings = Settings(backbone=cells[0].settings.backbone, epochs=1, device=study.device, text_rules=TEXT_RULES)
    rows = study.corpora[cells[0].data].parts["train"]
    rows = rows.subset(np.arange(min(len(rows.texts), 96 if settings.is_pretrained else 1600)))
    backbone = open_backbone(settings, sentences_of(rows.texts, TEXT_RULES))
    sequences = backbone.embedder.read(rows.texts)
    networks = backbone.networks(rows.tasks, sequences)
    plan = plan_for(len(sequences), settings)
    train_networks(networks, rows, sequences[:2], settings, plan)  # compiles the kernels
    start = perf_counter()
    train_networks(networks, rows, sequences, settings, plan)
    return (perf_counter() - start) / len(sequences) * sum(_row_passes(cell, study) for cell in cells)


def _row_passes(cell: Cell, study: Study) -> float:
    rows, tasks = study.corpora[cell.data].parts["train"].targets.shape
    networks = {"hard": 1, "single": tasks}.get(cell.settings.sharing, tasks * _SOFT_PENALTY)
    length = 1 if cell.tags in (NO_TAGS, "embedding") else _TAG_TOKENS
    return rows * plan_for(rows, cell.settings).epochs * networks * length * _SCORING
