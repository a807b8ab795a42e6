"""The options that many commands share, and opening the model that they describe."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from khichdi.runtime.devices import reuse_memory
from khichdi.settings import DeviceName

if TYPE_CHECKING:
    from khichdi.model.model import Model

DataOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder of the public sets. By default KHICHDI_DATA, then your cache."),
]
ModelArgument = Annotated[Path, typer.Argument(help="A model folder, or ready:abuse.")]
OutModelOption = Annotated[Path, typer.Option(metavar="DIR", help="The model folder: new, empty, or an earlier model.")]
ChangedModelOption = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Save the changed model here, and not in its place.")
]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Replace whatever model is in --out, with its rules and thresholds.")
]
DropOutdatedOption = Annotated[
    bool, typer.Option("--drop-outdated", help="Drop the thresholds in --out, and its rules whose class is gone.")
]
BaseRateOption = Annotated[
    str | None,
    typer.Option(
        metavar="[CLASS=]X", help="The share of your rows that have the class, as 0.05. Adjusts the probabilities."
    ),
]
DeviceOption = Annotated[DeviceName, typer.Option(help="auto takes an NVIDIA GPU if there is one.")]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed and rows give the same model.")
]


def open_on(device: DeviceName, folder: Path, base_rate: str | None = None) -> "Model":
    from khichdi.model.base_rates import with_written_base_rate
    from khichdi.model.folders import open_classifier

    model = with_written_base_rate(open_classifier(folder), base_rate)
    return moved_to(device, model)


def moved_to(device: DeviceName, model: "Model") -> "Model":
    """A command has the process to itself, so it may tune how memory is allocated."""
    if model.ensemble.needs_torch:
        reuse_memory()
    return model.to(device)
