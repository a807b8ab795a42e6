"""Downloading a file, when a user asks for a public set or for a ready model's encoder."""

from pathlib import Path

import pooch
import requests

from khichdi.errors import InputError
from khichdi.storage.files import naming


def retrieve(address: str, sha256: str, path: Path) -> Path:
    """Unless the file is there already, with this checksum. A failed download leaves no file."""
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)
    try:
        with naming(path):
            pooch.retrieve(address, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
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
