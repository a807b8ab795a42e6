"""When a pretrained encoder may predict in int8: only where the caller will check its close calls in float32."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from khichdi.errors import InputError


@dataclass
class Int8Offer:
    was_taken: bool = False


_offer: ContextVar[Int8Offer | None] = ContextVar("offer", default=None)
_is_refused: ContextVar[bool] = ContextVar("is_refused", default=False)


@contextmanager
def offering_int8() -> Iterator[Int8Offer]:
    """Within the block, pretrained encoders may use int8. Afterwards the offer tells whether one did."""
    offer = Int8Offer()
    token = _offer.set(offer)
    try:
        yield offer
    finally:
        _offer.reset(token)


@contextmanager
def in_float32() -> Iterator[None]:
    """Within the block no offer holds."""
    token = _is_refused.set(True)
    try:
        yield
    finally:
        _is_refused.reset(token)


def take_int8() -> bool:
    """For an encoder that would gain by it: whether it may use int8 now."""
    offer = _offer.get()
    if offer is None or _is_refused.get() or _user_wants_float32():
        return False
    offer.was_taken = True
    return True


def _user_wants_float32() -> bool:
    precision = os.environ.get("KHICHDI_PRECISION") or "auto"
    if precision not in ("auto", "float32"):
        raise InputError(f"KHICHDI_PRECISION must be auto or float32, not {precision!r}")
    return precision == "float32"
