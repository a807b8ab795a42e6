"""LaBSE, the encoder of `ready:moderation`: its download, and the copy that is kept, cut to our scripts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pooch
import regex

from khichdi.errors import InputError
from khichdi.neural.pretrained.sentences import SentenceEncoder
from khichdi.ready import MODERATION
from khichdi.storage.downloads import retrieve
from khichdi.storage.folder import check_can_write, read_folder, write_folder
from khichdi.storage.restoring import Arrays

_HUB = "https://huggingface.co"
_REVISION = "sentence-transformers/LaBSE/resolve/836121a0533e5664b21c7aacc5d22951f2b8b25b"
CHECKSUMS = {
    "config.json": "b6bd83d561db8d2ccb7f44dafcd945e39bea16dc2819072ffb10adb45608b029",
    "vocab.txt": "7453247caa2cf23116c1da332bec0cc1c9ef896b7803591a62ad2007b7a33c33",
    "model.safetensors": "77d8e1f2dbab6eb5d3c261ce9d3dbf1e3c69e02938c95f934f94f42c22dfa31f",
}
# Tokens have no capital or accent. The two ranges are Urdu's script and the nine Indic ones.
_WANTED_PIECE = regex.compile(r"(##)?([a-z]+|[0-9]{1,4}|[\u0600-\u06ff\u0900-\u0d7f]+|['\p{Extended_Pictographic}])")
_ARABIC_ALONE = regex.compile("[أإةكهىي]")  # the text rules put Urdu's letters in their place
_DEPTH = 8  # of its 12 layers. A head learns as well from these, and carries as well to other languages
_KIND = "sentence-encoder"


def kept_folder() -> Path:
    return Path(os.environ.get("KHICHDI_CACHE") or pooch.os_cache("khichdi")).expanduser() / "labse"


def kept_encoder() -> SentenceEncoder:
    """This never reaches the network."""
    folder = kept_folder()
    try:
        return read_folder(folder, {_KIND: _restore})
    except InputError:
        raise InputError(
            f"{MODERATION} needs its encoder, and {folder} has no whole copy: "
            f"`khichdi warm {MODERATION}` downloads it, once (1.9 GB)"
        ) from None


def is_kept() -> bool:
    try:
        kept_encoder()
    except InputError:
        return False
    return True


def keep_encoder(mirror: str | None) -> None:
    """`mirror` is another hub's address, or a folder with the published files. Checksums still apply."""
    folder = kept_folder()
    check_can_write(folder)
    with _published_files(mirror or os.environ.get("HF_ENDPOINT") or _HUB) as published:
        encoder = SentenceEncoder.of_checkpoint(published, is_wanted=_is_wanted, depth=_DEPTH)
        description, arrays = encoder.stored()
        write_folder(folder, {"kind": _KIND, **description}, arrays)


def _is_wanted(piece: str) -> bool:
    return bool(_WANTED_PIECE.fullmatch(piece)) and not _ARABIC_ALONE.search(piece)


@contextmanager
def _published_files(source: str) -> Iterator[Path]:
    if not source.startswith(("http://", "https://")):
        yield _checked(Path(source).expanduser())
        return
    cache = kept_folder().parent  # the system's folder for such files is often small
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="download-", dir=cache) as folder:
        for name, checksum in CHECKSUMS.items():
            retrieve(f"{source.rstrip('/')}/{_REVISION}/{name}", checksum, Path(folder, name))
        yield Path(folder)


def _checked(folder: Path) -> Path:
    for name, checksum in CHECKSUMS.items():
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}: give a folder with LaBSE's {', '.join(CHECKSUMS)}")
        if pooch.file_hash(folder / name) != checksum:
            raise InputError(f"{folder / name} does not match its checksum: take it from {_HUB}/{_REVISION}/{name}")
    return folder


def _restore(arrays: Arrays, *, kind: str, bert: dict[str, Any]) -> SentenceEncoder:
    return SentenceEncoder.restore(arrays, bert=bert)
