"""The routes."""

import asyncio
import base64
import hashlib
import json
import re
from secrets import compare_digest
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from khichdi.serving import schemas
from khichdi.serving.batching import Batcher
from khichdi.serving.page import whole_page
from khichdi.serving.schemas import LIMITS, REQUEST_SCHEMA, Query
from khichdi.serving.service import Service
from khichdi.version import __version__

_REFUSALS: dict[Any, Any] = {status: {"model": schemas.Refusal} for status in (400, 401, 408, 413, 422, 503)}
_CLOSE = {"Connection": "close"}


def new_app(service: Service, token: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="khichdi", version=__version__, docs_url=None, redoc_url=None)
    batcher, guard = Batcher(service.results), [_guard(token)] if token else []
    page = whole_page()
    for explain in (False, True):  # so that no request waits for a kernel to compile
        service.results(["a first comment", ""], explain)

    @app.post(
        "/predict",
        dependencies=guard,
        responses={200: {"model": schemas.Result | schemas.Results}, **_REFUSALS},
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": REQUEST_SCHEMA}}}},
    )
    async def predict(request: Request) -> Response:
        """For `text`, its result. For `texts`, a list of them under `results`."""
        query = Query.read(await _body(request))
        results = await batcher.ask(query)
        return _json(results[0] if query.is_single else {"results": results})

    @app.get("/model", dependencies=guard, responses={200: {"model": schemas.Model}})
    async def model() -> Response:
        """The tasks and their labels, and the server's limits."""
        return _json(service.description() | {"limits": LIMITS})

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)})

    return app


def _guard(token: str) -> Any:
    bearer = Depends(HTTPBearer(scheme_name="token", auto_error=False))

    async def check(given: Annotated[HTTPAuthorizationCredentials | None, bearer]) -> None:
        if not given or not compare_digest(given.credentials.encode(), token.encode()):
            raise HTTPException(401, "send the header Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})

    return Depends(check)


async def _body(request: Request) -> bytes:
    most, body = LIMITS["body_bytes"], bytearray()
    size = int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(LIMITS["body_seconds"]):
            async for part in request.stream():
                body += part
                if max(size, len(body)) > most:
                    raise HTTPException(413, f"the body is over the limit of {most:,} bytes")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"the body did not arrive within {LIMITS['body_seconds']} seconds", _CLOSE) from None
    return bytes(body)


def _json(content: Any) -> Response:
    # Half an emoji has no UTF-8 form, and its escape is valid JSON.
    body = json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")
    return Response(body, media_type="application/json")


def _policy(page: str) -> str:
    """The browser runs the page's own script and style, and nothing else."""
    own = (
        f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
        for tag, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    )
    return "; ".join(["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'", *own])
