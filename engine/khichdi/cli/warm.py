"""`khichdi warm`"""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from khichdi.ready import MODERATION, ready_names
from khichdi.runtime.console import note
from khichdi.runtime.packages import require

_MODELS = f"By default the ready models but {MODERATION}. They cover every fast model too."
_MIRROR = f"For the encoder of {MODERATION}: another hub, or a folder with its files. Checksums still apply."
# Imported for their bytecode, which a slim install starts without and a read-only one cannot write later.
_USED_LATER = ["model.table_predictor", "serving.app", "serving.listening", "serving.reloading"]


def warm(
    models: Annotated[list[Path] | None, Argument(help=_MODELS)] = None,
    mirror: Annotated[str | None, Option(metavar="URL|DIR", help=_MIRROR)] = None,
) -> None:
    """Compile now all that predicting, explaining, rules and serving need, as when an image is built.

    Given ready:moderation, it first downloads that model's encoder, once.
    """
    from khichdi.api.loading import load
    from khichdi.model import warming

    for module in _USED_LATER:
        with suppress(ModuleNotFoundError):  # serving is an extra
            import_module(f"khichdi.{module}")
    names = list(map(str, models)) if models else [name for name in ready_names() if name != MODERATION]
    for name in names:
        if name == MODERATION:
            _keep_encoder(mirror)
        warming.warm(load(name).model_)
        print(f"Compiled the kernels for {name}")


def _keep_encoder(mirror: str | None) -> None:
    require("torch")
    from khichdi.neural.pretrained import labse

    if not labse.is_kept():
        note(f"Getting LaBSE (Apache 2.0, 1.9 GB), to keep 240 MB of it in {labse.kept_folder()}")
        labse.keep_encoder(mirror)
