"""A finished run, and the file that keeps it."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edakit.storage.files import atomic_write

FORMAT = 1

Row: TypeAlias = dict[str, Any]
Arrays: TypeAlias = dict[str, NDArray[Any]]


class Record(NamedTuple):
    """What a run leaves: a row of plain values, and arrays named `history/...` or `trace/...`."""

    row: Row
    arrays: Arrays


class MemoryStore:
    """The runs of a study that was given no folder."""

    def __init__(self) -> None:
        self._records: dict[str, Record] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._records

    def save(self, key: str, record: Record) -> None:
        self._records[key] = record

    def row(self, key: str) -> Row:
        return self._records[key].row

    def arrays(self, key: str) -> Arrays:
        return self._records[key].arrays


class FolderStore:
    """One file a run, named by the fingerprint of everything that decides the run.

    So other settings never meet these rows, and studies that share a folder share their runs.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def save(self, key: str, record: Record) -> None:
        header = json.dumps({"format": FORMAT, "row": record.row}).encode()
        members: dict[str, Any] = {"header": np.frombuffer(header, np.uint8), **record.arrays}
        with atomic_write(self._path(key)) as file:
            np.savez_compressed(file, allow_pickle=False, **members)

    def row(self, key: str) -> Row:
        with self._open(key) as members:
            header = json.loads(members["header"].tobytes())
            found, row = header["format"], header.get("row", {})
        if found != FORMAT:
            raise ValueError(f"{self._path(key)} has format {found}; this edakit reads {FORMAT}")
        if row.get("run") != key:
            raise ValueError(f"{self._path(key)} holds another run: delete it to run it again")
        return dict(row)

    def arrays(self, key: str) -> Arrays:
        with self._open(key) as members:
            return {name: members[name] for name in members if name != "header"}

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    @contextmanager
    def _open(self, key: str) -> Iterator[Mapping[str, NDArray[Any]]]:
        path = self._path(key)
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as members:
                yield members
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
            raise ValueError(f"{path} is damaged: delete it to run it again") from error


Store: TypeAlias = MemoryStore | FolderStore
