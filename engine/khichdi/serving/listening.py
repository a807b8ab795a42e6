"""The socket, and uvicorn on it."""

import gc
import signal
import socket
from ipaddress import ip_address
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.serving.schemas import LIMITS
from khichdi.serving.stalling import StallGuard


def listen(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a taken port costs no time."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}: see --host and --port") from None
    # Connections inherit this. Without it or uvloop, an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_server(app: ASGIApp) -> uvicorn.Server:
    guard: Any = StallGuard(app)
    config = uvicorn.Config(
        guard,
        http=guard.protocol,
        ws="none",
        access_log=False,  # a URL may hold a user's comment
        proxy_headers=False,  # the guard needs the client's true address
        log_level="error",
        limit_concurrency=LIMITS["connections"],
    )
    return uvicorn.Server(config)


def run_on(listener: socket.socket, app: ASGIApp, *, is_guarded: bool) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in hand are answered."""
    address, port, *_ = listener.getsockname()
    if not is_guarded and not ip_address(address).is_loopback:
        note("Warning: anyone who can reach this machine can use the model: set KHICHDI_TOKEN")
    server = new_server(app)
    # uvicorn raises the signal again when it has finished, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    note(f"Listening on http://{f'[{address}]' if ':' in address else address}:{port}")
    gc.freeze()  # a full collection over the libraries' objects would stall every request in hand
    server.run([listener])
