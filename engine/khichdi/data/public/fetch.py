"""Downloading a public set."""

from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zipfile import ZipFile

from khichdi.data.public.catalogue import PublicSet
from khichdi.storage.downloads import retrieve
from khichdi.storage.files import replacing


def fetch(public_set: PublicSet, folder: Path, host: str) -> None:
    """Download what is missing or differs from its checksum. A failed download leaves no file."""
    target = folder / public_set.name
    for download in public_set.downloads:
        address = f"{host.rstrip('/')}/{quote(download.source)}"
        if download.source.endswith(".zip"):
            # The archive stays, so that a later fetch can check it and mend the files from it.
            archive = retrieve(address, download.sha256, target / PurePosixPath(download.source).name)
            _unpack(archive, download.files, target)
        else:
            retrieve(address, download.sha256, target / download.files[0])


def _unpack(archive: Path, files: list[str], target: Path) -> None:
    with ZipFile(archive) as zipped:
        members = {PurePosixPath(member).name: member for member in zipped.namelist()}
        for file in files:
            with replacing(target / file) as draft:
                draft.write_bytes(zipped.read(members[file]))
