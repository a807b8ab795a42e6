"""The processes that torchrun starts for one job. All run the same program, and only the leader prints and writes.

A command that trains calls `join`. Until then, and so in any program that only imports khichdi, there is one worker.
"""

import atexit
import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import NamedTuple, ParamSpec

from khichdi.errors import InputError

Arguments = ParamSpec("Arguments")


class Place(NamedTuple):
    rank: int = 0
    workers: int = 1


_place = Place()


def place() -> Place:
    return _place


def is_leader() -> bool:
    return _place.rank == 0


def join(device: str) -> None:
    """Meet the other workers, if torchrun started some. `device` is auto, cpu or cuda."""
    global _place
    if _place.workers > 1 or os.environ.get("WORLD_SIZE", "1") == "1" or "MASTER_ADDR" not in os.environ:
        return
    import torch
    import torch.distributed

    if device != "cpu" and torch.cuda.is_available():
        gpus = torch.cuda.device_count()
        if int(os.environ.get("LOCAL_WORLD_SIZE", "1")) > gpus:
            raise InputError(f"each worker needs a GPU: give --nproc-per-node {gpus}, or --device cpu")
        gpu = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(gpu)
        torch.distributed.init_process_group("cpu:gloo,cuda:nccl", device_id=gpu)
    else:
        torch.distributed.init_process_group("gloo")
    atexit.register(torch.distributed.destroy_process_group)
    _place = Place(torch.distributed.get_rank(), torch.distributed.get_world_size())
    if not is_leader():
        sys.stdout = Path(os.devnull).open("w", encoding="utf-8", errors="replace")  # noqa: SIM115


def by_leader(write: Callable[Arguments, object]) -> Callable[Arguments, None]:
    """For a function that changes files, and that every worker calls at the same point of the program.

    The others wait before it and after it, so that all find the same files and take the same turns.
    """

    @wraps(write)
    def once(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        _meet()
        if is_leader():
            write(*arguments, **options)
        _meet()

    return once


def _meet() -> None:
    if _place.workers > 1:
        import torch.distributed

        torch.distributed.barrier()
