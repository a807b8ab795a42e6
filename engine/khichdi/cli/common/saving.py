"""Saving a newly trained model together with its report."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from khichdi.runtime.console import note
from khichdi.runtime.workers import is_leader
from khichdi.storage.files import copy_access
from khichdi.storage.locking import locked

if TYPE_CHECKING:
    from khichdi.fit.succession import Succession
    from khichdi.model.model import Model


@contextmanager
def saved_with_report(model: "Model", succession: "Succession") -> Iterator[None]:
    """Save the model. The block writes its report, under the same lock, or that could end up beside another run's."""
    from khichdi.reports.rules import report_rules

    with locked(succession.folder), keeping_report_access(succession.folder):
        saved, warnings = succession.save(model)
        note(*warnings)
        yield
        if saved is not model and is_leader():
            report_rules(succession.folder, saved)


@contextmanager
def keeping_report_access(folder: Path) -> Iterator[None]:
    """Saving a model removes the old report, which quotes training rows and may have been made private."""
    from khichdi.storage.folder import REPORT

    report = folder / REPORT
    access = report.stat() if report.exists() else None
    yield
    if access:
        copy_access(access, report)
