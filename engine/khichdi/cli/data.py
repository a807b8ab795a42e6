"""`khichdi data`"""

from pathlib import Path
from typing import Annotated

import typer

from khichdi.cli.common.options import DataOption
from khichdi.cli.common.program import new_app
from khichdi.data.public.catalogue import PublicSet, catalogue, data_folder, public_set
from khichdi.runtime.console import note

app = new_app("List and fetch the public data sets.")


@app.command("list")
def list_sets(data: DataOption = None) -> None:
    """Show each public set: its credit, its terms, and whether it is present."""
    folder = data_folder(data)
    print(f"Data folder: {folder}")
    for data_set in catalogue().values():
        print(f"\n{data_set.name} ({_presence(data_set, folder)})\n{_describe(data_set)}")


@app.command()
def fetch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Sets, as `khichdi data list` names them.")],
    data: DataOption = None,
    mirror: Annotated[
        str, typer.Option(metavar="URL", help="A host with the same paths. Checksums still apply.")
    ] = "https://raw.githubusercontent.com",
) -> None:
    """Show a set's terms, download it from its pinned address, and check it."""
    from khichdi.data.public.fetch import fetch

    folder = data_folder(data)
    data_sets = [public_set(name) for name in names]  # a wrong name is refused before any download
    for data_set in data_sets:
        note(f"{data_set.name}\n{_describe(data_set)}")
        fetch(data_set, folder, mirror)
        print(f"{data_set.name} is ready in {folder / data_set.name}")


def _presence(data_set: PublicSet, folder: Path) -> str:
    missing = data_set.missing(folder)
    if not missing:
        return "present"
    return "absent" if len(missing) == len(data_set.paths(folder)) else "incomplete"


def _describe(data_set: PublicSet) -> str:
    facts = {
        "Labels": data_set.labels,
        "Parts": ", ".join(data_set.names_of_subsets),
        "Credit": data_set.credit,
        "Terms": data_set.terms,
    }
    return "\n".join([f"  {data_set.about}", *(f"  {title}: {fact}" for title, fact in facts.items() if fact)])
