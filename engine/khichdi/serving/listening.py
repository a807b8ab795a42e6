"""The socket, and uvicorn on it."""

import signal
import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.serving.schemas import LIMITS


def listen(host: str, port: int) -> socket.socket:
    """Before the model loads, so that a taken port costs no time."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}: see --host and --port") from None


def run_on(listener: socket.socket, app: FastAPI, *, is_guarded: bool) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in hand are answered."""
    address, port, *_ = listener.getsockname()
    if not is_guarded and not ip_address(address).is_loopback:
        note("Warning: anyone who can reach this machine can use the model: set KHICHDI_TOKEN")
    # No access log: an address's query may hold a comment.
    server = uvicorn.Server(
        uvicorn.Config(app, access_log=False, log_level="error", ws="none", limit_concurrency=LIMITS["connections"])
    )
    # uvicorn raises the signal again when it has finished, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    note(f"Listening on http://{f'[{address}]' if ':' in address else address}:{port}")
    server.run([listener])
