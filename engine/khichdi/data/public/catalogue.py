"""The public data sets, and the folder that holds them."""

import os
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from khichdi.errors import InputError


@dataclass(frozen=True)
class Download:
    source: str  # owner/repository/commit/path
    sha256: str
    files: list[str]


@dataclass(frozen=True)
class AbuseLabels:
    """What a set's labels say of abuse. A row is a mapping by column, and a cell may join labels by commas."""

    harmless: Sequence[str]
    columns: Sequence[str] = ("label",)
    unjudged: Sequence[str] = ()  # a row with no other label is neither harmless nor abusive
    kinds: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of insult, threat, hate, sexual: those it judges

    def is_abusive(self, row: Mapping[str, str]) -> bool | None:
        labels = self._labels(row)
        return None if labels.issubset(self.unjudged) else labels.isdisjoint(self.harmless)

    def kinds_of(self, row: Mapping[str, str]) -> dict[str, bool]:
        """For each kind that the set judges, whether the row has it."""
        labels = self._labels(row)
        return {kind: not labels.isdisjoint(meaning_it) for kind, meaning_it in self.kinds.items()}

    def _labels(self, row: Mapping[str, str]) -> set[str]:
        return {label for column in self.columns for label in row[column].split(",")}


@dataclass(frozen=True)
class PublicSet:
    name: str
    about: str
    credit: str
    terms: str
    downloads: list[Download]
    labels: str = ""  # what they mean
    subsets: Sequence[str] = ()  # languages or scripts, which `name:subset` picks
    abuse: AbuseLabels | None = None

    @property
    def names_of_subsets(self) -> list[str]:
        return [f"{self.name}:{subset}" for subset in self.subsets]

    def paths(self, folder: Path) -> list[Path]:
        return [folder / self.name / file for download in self.downloads for file in download.files]

    def missing(self, folder: Path) -> list[Path]:
        return [path for path in self.paths(folder) if not path.is_file()]


@cache
def catalogue() -> dict[str, PublicSet]:
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: _public_set(name, **entry) for name, entry in entries.items()}


def _public_set(
    name: str, *, downloads: dict[str, Any], abuse: dict[str, Any] | None = None, **facts: Any
) -> PublicSet:
    labels = AbuseLabels(**abuse) if abuse else None
    return PublicSet(name, downloads=list(_downloads(downloads)), abuse=labels, **facts)


def _downloads(by_commit: Mapping[str, Mapping[str, Any]]) -> Iterator[Download]:
    for commit, paths in by_commit.items():
        for path, pin in paths.items():
            sha256, files = (pin, [PurePosixPath(path).name]) if isinstance(pin, str) else (pin["sha256"], pin["files"])
            yield Download(f"{commit}/{path}", sha256, files)


def public_set(name: str) -> PublicSet:
    if name not in catalogue():
        raise InputError(f"no public set is named {name!r}: choose from {', '.join(catalogue())}")
    return catalogue()[name]


def data_folder(given: Path | None) -> Path:
    """The folder given, else the one that KHICHDI_DATA names, else the user's cache."""
    import pooch

    return _named_folder(given) or Path(pooch.os_cache("khichdi"))


def find_data(given: Path | None, names: Sequence[str]) -> Path | None:
    """As `require_data`, but None if no folder is named and none of these sets was fetched."""
    is_fetched = any(path.exists() for name in names for path in public_set(name).paths(data_folder(given)))
    return require_data(given, names) if _named_folder(given) or is_fetched else None


def require_data(given: Path | None, names: Sequence[str]) -> Path:
    """The data folder, which must hold all of these sets."""
    folder, named = data_folder(given), _named_folder(given)
    lacking = [entry for entry in map(public_set, names) if entry.missing(folder)]
    if not lacking:
        return folder
    origin = " (from KHICHDI_DATA)" if named and not given else ""
    command = fetch_command([entry.name for entry in lacking])
    if given:
        command += f" --data {shlex.quote(str(given))}"
    files = ", ".join(str(path.relative_to(folder)) for entry in lacking for path in entry.missing(folder))
    raise InputError(f"the data folder {folder}{origin} lacks {files}: run `{command}`")


def fetch_command(names: Sequence[str]) -> str:
    return f"khichdi data fetch {' '.join(names)}"


def _named_folder(given: Path | None) -> Path | None:
    from_environment = os.environ.get("KHICHDI_DATA")
    return given or (Path(from_environment).expanduser() if from_environment else None)
