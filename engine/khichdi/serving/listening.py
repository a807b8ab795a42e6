"""The socket, and uvicorn on it."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.serving.deadlines import Deadlines
from khichdi.serving.schemas import LIMITS

# A small request lets go of the interpreter in every kernel. Beside a large one it would wait 5 ms to get it back.
_SWITCH_SECONDS = 0.0001


def listen(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a taken port costs no time."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}: see --host and --port") from None
    # Connections inherit this. Without it or uvloop, an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, app: ASGIApp, *, give_up: Callable[[], None]) -> None:
        """`give_up` is called if stopping takes too long."""
        deadlines: Any = Deadlines(app)
        config = uvicorn.Config(
            deadlines,
            http=deadlines.protocol,
            ws="none",
            access_log=False,  # a URL may hold a user's comment
            proxy_headers=False,  # the deadlines need the client's true address
            log_level="error",
            limit_concurrency=LIMITS["connections"],
        )
        super().__init__(config)
        logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
        self._give_up = give_up

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(LIMITS["shutdown_seconds"], self._give_up)
        await super().shutdown(sockets)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """When a client with several requests in hand has gone, uvicorn still writes a reply, and uvloop raises this."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, RuntimeError) and str(error).endswith("the handler is closed"))


def run_on(listener: socket.socket, app: ASGIApp) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in hand are answered or their time is up."""
    server = Server(app, give_up=_exit_at_once)
    # uvicorn raises the signal again when it has finished, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    sys.setswitchinterval(_SWITCH_SECONDS)
    note(f"Listening on {_url_of(listener)}")
    gc.freeze()  # a full collection over the libraries' objects would stall every request in hand
    server.run([listener])


def _url_of(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _exit_at_once() -> None:
    """A thread that is scoring cannot be stopped, and a usual exit would wait for it. There is nothing to save."""
    with suppress(OSError):  # the terminal may have closed
        note(f"Stopped after {LIMITS['shutdown_seconds']} seconds, and dropped the requests that were unfinished")
    os._exit(0)
