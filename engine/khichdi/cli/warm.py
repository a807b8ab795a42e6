"""`khichdi warm`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from khichdi.ready import ready_names

_MODELS = "By default the ready models, which cover every fast model too."


def warm(models: Annotated[list[Path] | None, Argument(help=_MODELS)] = None) -> None:
    """Compile now all that predicting, explaining, rules and serving need, as when an image is built."""
    from khichdi.loading import load
    from khichdi.model import warming

    for name in models or ready_names():
        warming.warm(load(name).model_)
        print(f"Compiled the kernels for {name}")
