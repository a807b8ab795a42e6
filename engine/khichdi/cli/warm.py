"""`khichdi warm`"""

from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument

from khichdi.ready import ready_names

_MODELS = "By default the ready models, which cover every fast model too."
# Imported for their bytecode, which a slim install starts without and a read-only one cannot write later.
_USED_LATER = ["model.table_predictor", "serving.app", "serving.listening", "serving.reloading"]


def warm(models: Annotated[list[Path] | None, Argument(help=_MODELS)] = None) -> None:
    """Compile now all that predicting, explaining, rules and serving need, as when an image is built."""
    from khichdi.api.loading import load
    from khichdi.model import warming

    for module in _USED_LATER:
        with suppress(ModuleNotFoundError):  # serving is an extra
            import_module(f"khichdi.{module}")
    for name in models or ready_names():
        warming.warm(load(name).model_)
        print(f"Compiled the kernels for {name}")
