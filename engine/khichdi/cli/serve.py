"""`khichdi serve`"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.cli.common.running import BaseRateOption, DeviceOption
from khichdi.errors import InputError


def serve(
    model: Annotated[Path, Argument(help="A classifier's or a tagger's model folder, or ready:NAME.")],
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(envvar="KHICHDI_TOKEN", metavar="SECRET", help="Requests must carry Authorization: Bearer SECRET."),
    ] = None,
    tagger: Annotated[
        str | None, Option(metavar="MODEL", help="Show each word's language beside a classifier: ready:languages.")
    ] = None,
    base_rate: BaseRateOption = None,
    watch: Annotated[
        bool, Option("--watch", help="Take up the model whenever its folder changes, as SIGHUP does.")
    ] = False,
    device: DeviceOption = "auto",
) -> None:
    """Answer over HTTP, with a page for trying comments."""
    if not all(map(find_spec, ["fastapi", "prometheus_client", "uvicorn"])):
        raise InputError("serving needs FastAPI, uvicorn and prometheus-client: install khichdi with its `serve` extra")
    if token is not None and not (token and token.isascii() and token.isprintable() and " " not in token):
        raise InputError("a token is one or more ASCII letters, digits or signs, with no space")

    from khichdi.serving.app import new_app
    from khichdi.serving.listening import listen, run_on
    from khichdi.serving.reloading import Reloader
    from khichdi.serving.service import Service

    reloader = Reloader(model, partial(Service.of, device=device, base_rate=base_rate, tagger=tagger), watch=watch)
    with listen(host, port) as listener, reloader.running() as live:
        run_on(listener, new_app(live, token), is_guarded=bool(token))
