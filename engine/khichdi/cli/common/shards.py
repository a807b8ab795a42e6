"""Which of several files one run of `predict` does, and where it writes each."""

import re
from collections.abc import Sequence
from pathlib import Path

from khichdi.errors import InputError
from khichdi.storage.files import check_output_folder
from khichdi.tables.files import STANDARD_STREAM, unpacked_name


def outputs_in(folder: Path, files: Sequence[Path], *, form: str | None, shard: str | None) -> dict[Path, Path]:
    """The output of each file that the shard has. Every shard sorts the files alike."""
    from khichdi.tables.reading import FORMATS

    names_a_table = folder.suffix.lower() in FORMATS and not folder.is_dir()
    if names_a_table or STANDARD_STREAM in (folder, *files):
        raise InputError("for several files or a shard, name the files and give --out a folder")
    file_by_output: dict[Path, Path] = {}
    for file in sorted(set(files), key=lambda file: file.name):
        unpacked = unpacked_name(file)
        if unpacked.suffix.lower() not in FORMATS:
            output = folder / f"{unpacked.name}.{form or 'csv'}"
        elif form:
            output = folder / f"{unpacked.stem}.{form}"
        else:
            output = folder / unpacked.name
        if output in file_by_output:
            raise InputError(f"{file_by_output[output]} and {file} would both be written to {output}: rename one")
        file_by_output[output] = file
    outputs = list(file_by_output)[_share_of(shard or "0/1")]
    check_output_folder(folder)
    return {file_by_output[output]: output for output in outputs}


def _share_of(shard: str) -> slice:
    numbers = re.fullmatch(r"(?P<index>[0-9]{1,9})/(?P<count>[0-9]{1,9})", shard)
    if not numbers or int(numbers["index"]) >= int(numbers["count"]):
        raise InputError(f"--shard counts from 0, as in 0/4 to 3/4, and cannot be {shard!r}")
    return slice(int(numbers["index"]), None, int(numbers["count"]))
