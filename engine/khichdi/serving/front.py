"""What every request passes first."""

from time import perf_counter

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from khichdi.serving.access import Access
from khichdi.serving.metrics import Metrics
from khichdi.serving.replies import send_json, send_refusal
from khichdi.serving.routes import Request, Route, Routes, plain_refusal

_PATHS_OF_THE_APP = ("/", "/model", "/health", "/metrics", "/openapi.json")


class Front:
    """Refuses strangers, and counts all requests. The plain routes skip the FastAPI app, which gets the rest."""

    def __init__(self, app: ASGIApp, routes: Routes, access: Access, metrics: Metrics) -> None:
        self._app = app
        self._routes = routes
        self._access = access
        self._metrics = metrics
        self._known_paths = {*_PATHS_OF_THE_APP, *(path for _, path in routes)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start = perf_counter()
        path = scope["path"]
        route = self._routes.get((scope["method"], path))
        status = 500
        try:
            status = await self._answer(route, scope, receive, send)
        except HTTPException as refusal:
            status = refusal.status_code
            word_refusal = route.word_refusal if route else plain_refusal
            await send_refusal(send, word_refusal(refusal), refusal)
        finally:
            self._metrics.count_request(path if path in self._known_paths else "other", status)
            if route and route.is_timed and status == 200:
                self._metrics.time_answer(perf_counter() - start)

    async def _answer(self, route: Route | None, scope: Scope, receive: Receive, send: Send) -> int:
        """Gives the status that was sent."""
        headers = dict(scope["headers"])
        self._access.check_host_and_origin(headers, server_address=scope["server"][0])
        if route is None:
            return await self._pass_on(scope, receive, send)
        if route.needs_token:
            self._access.check_token(headers, query=scope["query_string"] if route.takes_key else None)
        await send_json(send, await route.reply(Request(headers, receive)))
        return 200

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        await self._app(scope, receive, send_noting_status)
        return status
