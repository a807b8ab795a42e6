"""The routes."""

import base64
import hashlib
import re
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp

from khichdi.serving import schemas
from khichdi.serving.page import whole_page
from khichdi.serving.predicting import Predicting, as_json, check_token
from khichdi.serving.reloading import Live
from khichdi.serving.schemas import LIMITS, REQUEST_SCHEMA
from khichdi.version import __version__

_REFUSALS: dict[Any, Any] = {status: {"model": schemas.Refusal} for status in (400, 401, 408, 413, 422, 503)}


def new_app(live: Live, token: str | None = None) -> ASGIApp:
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="khichdi", version=__version__, docs_url=None, redoc_url=None)
    guard, page = [_guard(token)] if token else [], whole_page()

    @app.post(
        "/predict",
        dependencies=guard,
        responses={200: {"model": schemas.Result | schemas.Results}, **_REFUSALS},
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": REQUEST_SCHEMA}}}},
    )
    async def predict() -> Response:
        """For `text`, its result. For `texts`, a list of them under `results`."""
        raise AssertionError("`Predicting` answers this route, which stands here for the schema")

    @app.get("/model", dependencies=guard, responses={200: {"model": schemas.Model}})
    async def model() -> Response:
        """The tasks and their labels, the model's fingerprint, and the server's limits."""
        return Response(as_json(live.service.description() | {"limits": LIMITS}), media_type="application/json")

    @app.get("/metrics", dependencies=guard, response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Counts and latencies, for Prometheus."""
        return Response(generate_latest(live.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _policy(page)})

    return Predicting(app, live, token)


def _guard(token: str) -> Any:
    bearer = Depends(HTTPBearer(scheme_name="token", auto_error=False))  # for the schema

    async def check(request: Request, _: Annotated[Any, bearer]) -> None:
        check_token(token, dict(request.headers.raw).get(b"authorization", b""))

    return Depends(check)


def _policy(page: str) -> str:
    """The browser runs the page's own script and style, and nothing else."""
    own = (
        f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
        for tag, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL)
    )
    return "; ".join(["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'", *own])
