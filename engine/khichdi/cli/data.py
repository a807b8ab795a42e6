"""`khichdi data`"""

from typing import Annotated

import typer

from khichdi.cli.common.running import DataOption, new_app
from khichdi.data.public.catalogue import PublicSet, catalogue, data_folder, public_set
from khichdi.runtime.console import note

app = new_app("List and fetch the public data sets.")


@app.command("list")
def list_sets(data: DataOption = None) -> None:
    """Show each public set: its credit, its terms, and whether it is present."""
    folder = data_folder(data)
    print(f"Data folder: {folder}")
    for each in catalogue().values():
        missing = len(each.missing(folder))
        state = "present" if not missing else "absent" if missing == len(each.paths(folder)) else "incomplete"
        print(f"\n{each.name} ({state})\n{_describe(each)}")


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
    for each in [public_set(name) for name in names]:
        note(f"{each.name}\n{_describe(each)}")
        fetch(each, folder, mirror)
        print(f"{each.name} is ready in {folder / each.name}")


def _describe(each: PublicSet) -> str:
    facts = {
        "Labels": each.labels,
        "Parts": ", ".join(each.names_of_subsets),
        "Credit": each.credit,
        "Terms": each.terms,
    }
    return "\n".join([f"  {each.about}", *(f"  {title}: {fact}" for title, fact in facts.items() if fact)])
