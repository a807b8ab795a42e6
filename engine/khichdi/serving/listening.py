"""The socket, and uvicorn on it."""

import asyncio
import gc
import signal
import socket
from ipaddress import ip_address

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from khichdi.console import note
from khichdi.errors import InputError
from khichdi.serving.schemas import LIMITS


class HeaderTimeout(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """uvicorn would wait for ever for a request's headers, and so let stalled clients take every connection."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._watch()

    def _watch(self) -> None:
        is_idle = self.cycle is None or self.cycle.response_complete
        self.loop.call_later(LIMITS["body_seconds"], self._check, self.cycle, is_idle)

    def _check(self, last_request: object, was_idle: bool) -> None:
        if was_idle and self.cycle is last_request:
            self.transport.close()
        elif not self.transport.is_closing():
            self._watch()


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
    # No access log, as a URL may hold a user's comment.
    config = uvicorn.Config(
        app, http=HeaderTimeout, ws="none", access_log=False, log_level="error", limit_concurrency=LIMITS["connections"]
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it has finished, and a clean stop should exit with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    note(f"Listening on http://{f'[{address}]' if ':' in address else address}:{port}")
    gc.freeze()  # a full collection over the libraries' objects would stall every request in hand
    server.run([listener])
