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

from khichdi.runtime.version import __version__
from khichdi.serving import schemas
from khichdi.serving.access import Access
from khichdi.serving.batching import Lanes
from khichdi.serving.feedback import Feedback
from khichdi.serving.front import Front
from khichdi.serving.openai import OpenAI
from khichdi.serving.page import whole_page
from khichdi.serving.perspective import Perspective
from khichdi.serving.predicting import Predicting
from khichdi.serving.reloading import Live
from khichdi.serving.replies import as_json
from khichdi.serving.schemas import LIMITS, REQUEST_SCHEMA

_REFUSALS: dict[Any, Any] = {status: {"model": schemas.Refusal} for status in (400, 401, 403, 408, 413, 422, 503)}
_LOOPBACK_ONLY = Access()


def new_app(live: Live, access: Access = _LOOPBACK_ONLY, feedback: Feedback | None = None) -> ASGIApp:
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="khichdi", version=__version__, docs_url=None, redoc_url=None)
    needs_token = [_token_check(access)] if access.token else []
    page = whole_page()

    @app.post(
        "/predict",
        dependencies=needs_token,
        responses={200: {"model": schemas.Result | schemas.Results}, **_REFUSALS},
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": REQUEST_SCHEMA}}}},
    )
    async def predict() -> Response:
        """For `text`, its result. For `texts`, a list of them under `results`."""
        raise AssertionError("`Front` answers this route, which stands here for the schema")

    @app.get("/model", dependencies=needs_token, responses={200: {"model": schemas.Model}})
    async def model() -> Response:
        """The tasks and their labels, the model's fingerprint, and the server's limits."""
        return Response(as_json(live.service.description() | {"limits": LIMITS}), media_type="application/json")

    @app.get("/metrics", dependencies=needs_token, response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Counts and latencies, for Prometheus."""
        return Response(generate_latest(live.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _security_policy(page)})

    lanes = Lanes(live.results, live.is_brief)
    routes = (
        Predicting(live, lanes).routes() | Perspective(live, lanes, feedback).routes() | OpenAI(live, lanes).routes()
    )
    return Front(app, routes, access, live.metrics)


def _token_check(access: Access) -> Any:
    bearer = Depends(HTTPBearer(scheme_name="token", auto_error=False))  # for the schema

    async def check(request: Request, _: Annotated[Any, bearer]) -> None:
        access.check_token(dict(request.headers.raw))

    return Depends(check)


def _security_policy(page: str) -> str:
    """The browser runs the page's own script and style, and nothing else."""
    directives = ["default-src 'none'", "connect-src 'self'", "img-src data:", "frame-ancestors 'none'"]
    for tag, code in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = hashlib.sha256(code.encode()).digest()
        directives.append(f"{tag}-src 'sha256-{base64.b64encode(digest).decode()}'")
    return "; ".join(directives)
