"""Downloading a public set. Nothing else in khichdi reaches the network."""

from pathlib import Path, PurePosixPath
from urllib.parse import quote
from zipfile import ZipFile

import pooch
import requests

from khichdi.data.public.catalogue import Download, PublicSet
from khichdi.errors import InputError
from khichdi.storage.files import naming, replacing


def fetch(public_set: PublicSet, folder: Path, host: str) -> None:
    """Download what is missing or differs from its checksum. A failed download leaves no file."""
    pooch.get_logger().setLevel("WARNING")
    target = folder / public_set.name
    for download in public_set.downloads:
        if download.source.endswith(".zip"):
            # The archive stays, so that a later fetch can check it and mend the files from it.
            archive = _retrieve(download, host, target / PurePosixPath(download.source).name)
            _unpack(archive, download.files, target)
        else:
            _retrieve(download, host, target / download.files[0])


def _retrieve(download: Download, host: str, path: Path) -> Path:
    address = f"{host.rstrip('/')}/{quote(download.source)}"
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)
    try:
        with naming(path):
            pooch.retrieve(address, f"sha256:{download.sha256}", path.name, path.parent, downloader=downloader)
    except requests.HTTPError as error:
        raise InputError(f"{address} answered {error.response.status_code}: try later, or use --mirror") from None
    except requests.exceptions.ChunkedEncodingError:
        raise InputError(f"the download of {address} was cut off: run the command again") from None
    except requests.RequestException as error:
        cause = type(error).__name__
        raise InputError(f"could not reach {address} ({cause}): check the network, or use --mirror") from None
    except ValueError:
        raise InputError(f"{address} does not match its checksum and was discarded: try again") from None
    return path


def _unpack(archive: Path, files: list[str], target: Path) -> None:
    with ZipFile(archive) as zipped:
        members = {PurePosixPath(member).name: member for member in zipped.namelist()}
        for file in files:
            with replacing(target / file) as draft:
                draft.write_bytes(zipped.read(members[file]))
