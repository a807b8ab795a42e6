"""What every request passes first."""

from time import perf_counter

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from khichdi.serving.access import Access
from khichdi.serving.predicting import PredictRoute
from khichdi.serving.reloading import Live
from khichdi.serving.replies import send_json, send_refusal


class Front:
    """Refuses strangers, and counts all requests. `POST /predict` skips the FastAPI app, which gets the rest."""

    def __init__(self, app: ASGIApp, live: Live, access: Access) -> None:
        self._app = app
        self._access = access
        self._metrics = live.metrics
        self._predict = PredictRoute(live)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start = perf_counter()
        status = 500
        try:
            status = await self._route(scope, receive, send)
        except HTTPException as refusal:
            status = refusal.status_code
            await send_refusal(send, refusal)
        finally:
            self._metrics.count_request(scope["path"], status, perf_counter() - start)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> int:
        """Gives the status that was sent."""
        headers = dict(scope["headers"])
        self._access.check_host_and_origin(headers, server_address=scope["server"][0])
        if scope["path"] != "/predict" or scope["method"] != "POST":
            return await self._pass_on(scope, receive, send)
        self._access.check_token(headers)
        await send_json(send, await self._predict.reply(headers, receive))
        return 200

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        await self._app(scope, receive, send_noting_status)
        return status
