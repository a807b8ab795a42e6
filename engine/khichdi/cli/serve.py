"""`khichdi serve`"""

import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.options import BaseRateOption, DeviceOption
from khichdi.errors import InputError


def serve(
    model: Annotated[Path, Argument(help="A classifier's or a tagger's model folder, or ready:NAME.")],
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in, with a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="KHICHDI_TOKEN", metavar="SECRET", help="Requests must carry Authorization: Bearer SECRET."),
    ] = None,
    no_token: Annotated[
        bool, Option("--no-token", help="Let anyone who can reach --host use the model, with no token.")
    ] = False,
    allowed_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="Also answer to this name, such as a proxy's. May be repeated."),
    ] = None,
    tagger: Annotated[
        str | None, Option(metavar="MODEL", help="Show each word's language beside a classifier: ready:languages.")
    ] = None,
    base_rate: BaseRateOption = None,
    harmful: Annotated[
        str | None, Option(metavar="CLASS", help="The class to mask, and to report as toxic, if its name does not say.")
    ] = None,
    feedback: Annotated[
        Path | None,
        Option(metavar="FILE", help="Add what Perspective's clients suggest to this .jsonl file, for train."),
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Take up the model whenever its folder changes, as SIGHUP does.")
    ] = False,
    device: DeviceOption = "auto",
) -> None:
    """Answer over HTTP, also as Perspective and OpenAI's moderation do, with a page for trying comments."""
    if not all(map(find_spec, ["fastapi", "prometheus_client", "uvicorn"])):
        raise InputError("serving needs FastAPI, uvicorn and prometheus-client: install khichdi with its `serve` extra")

    from khichdi.serving.access import Access
    from khichdi.serving.app import new_app
    from khichdi.serving.feedback import Feedback
    from khichdi.serving.listening import listen, run_on
    from khichdi.serving.reloading import Reloader
    from khichdi.serving.service import Service

    if token is None:
        token = os.environ.get("KHICHDI_TOKEN")  # typer takes an empty variable for an unset one
    access = Access.of(host, token=token, no_token=no_token, allowed_hosts=allowed_hosts or [])
    feedback_file = Feedback(feedback) if feedback else None
    open_service = partial(Service.of, device=device, base_rate=base_rate, tagger=tagger, harmful=harmful)
    reloader = Reloader(model, open_service, watch=watch)
    with listen(host, port) as listener, reloader.running() as live:
        run_on(listener, new_app(live, access, feedback_file))
