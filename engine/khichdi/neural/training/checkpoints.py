"""Saving a run as it goes, so that after a kill or Ctrl-C it goes on exactly as an unbroken one would.

A file is named by a hash of all that decides the run, so another run neither reads nor overwrites it.
"""

import hashlib
import json
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from khichdi.errors import InputError
from khichdi.neural.training.optimiser import Optimiser
from khichdi.runtime.console import note
from khichdi.runtime.workers import is_leader
from khichdi.storage.files import replacing
from khichdi.storage.locking import locked
from khichdi.storage.progress import what_changed

VERSION = 1
SECONDS_BETWEEN_SAVES = 120.0


@dataclass
class RunState:
    optimiser: Optimiser
    steps: int  # of the whole run
    history: list[dict[str, float]] = field(default_factory=list)  # of the finished epochs
    losses: list[Tensor] = field(default_factory=list)  # of this epoch's batches so far


@dataclass
class Checkpoints:
    """Those of one job, which may train several networks in turn."""

    folder: Path
    identity: Any  # for JSON: what decides the job, besides each network's plan, seed and first weights
    options: Mapping[str, Any] = field(default_factory=dict)  # the part of that which a user would recognise
    warn: Callable[[str], None] = note
    _has_started: bool = False

    def path(self, weights: list[Any], *more: Any) -> Path:
        digest = hashlib.sha256(json.dumps([self.identity, *more], sort_keys=True).encode())
        for weight in weights:
            digest.update(weight.detach().cpu().contiguous().numpy())
        path = self.folder / f"checkpoint-{digest.hexdigest()[:16]}.safetensors"
        if not self._has_started and not path.exists():
            self._warn_of_another_run()
        self._has_started = True
        return path

    def _warn_of_another_run(self) -> None:
        earlier = latest_options(self.folder)
        if earlier is not None:
            changes = what_changed(earlier, self.options)
            self.warn(f"Not resuming from the checkpoint in {self.folder}, which is from another run: {changes}")


def latest_options(folder: Path) -> dict[str, Any] | None:
    """Those of the newest checkpoint here, or None if there is no checkpoint. The first release saved no options."""
    try:
        newest = max(folder.glob("checkpoint-*"), key=os.path.getmtime, default=None)
        if newest is None:
            return None
        with safe_open(newest, "pt") as file:
            return json.loads(file.metadata()["options"])
    except FileNotFoundError:  # another run has just saved its model, which removes the checkpoints
        return None
    except (SafetensorError, KeyError, TypeError):
        return {}


@contextmanager
def resuming(checkpoints: Checkpoints | None, state: RunState, *identity: Any) -> Iterator[Callable[[], None]]:
    """Restore the state if it was saved. Gives a function to call after each step, which saves when that is due."""
    if checkpoints is None:
        yield lambda: None
        return
    path = checkpoints.path(state.optimiser.weights, *identity)
    with locked(path.parent):  # or another run's save could remove it in mid-read
        if path.exists():
            _restore(path, state)
            note(f"Going on from a checkpoint at step {state.optimiser.steps:,} of {state.steps:,}")
    last_save = monotonic()

    def after_step() -> None:
        nonlocal last_save
        if interrupted() or monotonic() - last_save >= SECONDS_BETWEEN_SAVES:
            _save(path, state, checkpoints.options)
            last_save = monotonic()
            note(f"Saved a checkpoint at step {state.optimiser.steps:,} of {state.steps:,}")
        if interrupted():
            note("Run it again to go on from there")
            raise KeyboardInterrupt

    with _ctrl_c_deferred() as interrupted:
        yield after_step
        _save(path, state, checkpoints.options)
        if interrupted():
            raise KeyboardInterrupt


@contextmanager
def _ctrl_c_deferred() -> Iterator[Callable[[], bool]]:
    """Within a step the weights are half updated, so the first Ctrl-C is only noted. A second stops at once."""
    pressed = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed.is_set
        return

    def on_press(*_: Any) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, on_press)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _save(path: Path, state: RunState, options: Mapping[str, Any]) -> None:
    if not is_leader():  # the others do not wait: by their own clocks, a save is due at another step
        return
    optimiser = state.optimiser
    device = optimiser.weights[0].device
    tensors = {f"weight/{at}": weight.detach().contiguous() for at, weight in enumerate(optimiser.weights)}
    if optimiser.steps < state.steps:
        tensors |= {f"moments/{name}": tensor.contiguous() for name, tensor in optimiser.state().items()}
    tensors["random/cpu"] = torch.get_rng_state()
    if device.type == "cuda":
        tensors["random/cuda"] = torch.cuda.get_rng_state(device)
    progress = {"steps": optimiser.steps, "history": state.history, "losses": list(map(float, state.losses))}
    metadata = {"version": str(VERSION), "progress": json.dumps(progress), "options": json.dumps(options)}
    with locked(path.parent), replacing(path) as draft:
        try:
            safetensors.torch.save_file(tensors, draft, metadata)
        except SafetensorError as error:  # it gives the system's error as text only
            code = re.search(r"(?:os error|code:) (\d+)", str(error))
            if not code:
                raise
            number = int(code[1])
            raise OSError(number, os.strerror(number), str(path)) from None


def _restore(path: Path, state: RunState) -> None:
    optimiser = state.optimiser
    device = optimiser.weights[0].device
    try:
        with safe_open(path, "pt") as file, torch.no_grad():
            metadata = file.metadata()
            names = file.keys()
            if metadata["version"] != str(VERSION):
                raise InputError(f"{path} is from a newer khichdi: upgrade, or delete it to start again")
            progress = json.loads(metadata["progress"])
            for at, weight in enumerate(optimiser.weights):
                weight.copy_(file.get_tensor(f"weight/{at}"))
            moments = [name for name in names if name.startswith("moments/")]
            optimiser.restore({name.partition("/")[2]: file.get_tensor(name) for name in moments}, progress["steps"])
            torch.set_rng_state(file.get_tensor("random/cpu"))
            if device.type == "cuda" and "random/cuda" in names:
                torch.cuda.set_rng_state(file.get_tensor("random/cuda"), device)
    except (SafetensorError, KeyError, TypeError, RuntimeError):
        raise InputError(f"{path} is damaged: delete it to start again") from None
    state.history = progress["history"]
    state.losses = list(torch.tensor(progress["losses"], device=device))
