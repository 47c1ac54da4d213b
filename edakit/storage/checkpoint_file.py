"""The checkpoint's file: a snapshot in a NumPy archive, and after it a journal of later steps."""

import io
import json
import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.storage.files import atomic_write, check_writable
from edakit.storage.identity import Identity
from edakit.storage.journal import Entry

FORMAT = "edakit checkpoint"
VERSION = 3
HEADING = b"\nedakit journal "  # no entry begins so, so the last one in a file ends its archive
TAIL_BYTES = 32  # they hold the heading's random token or an entry's checksum
LOCK_POLL_SECONDS = 0.005


class Snapshot(NamedTuple):
    """`state` is a packed tree that points into `arrays`."""

    seed: int
    seconds: float
    identity: dict[str, Any]
    state: Any
    arrays: dict[str, NDArray[Any]]
    version: int = VERSION

    def write(self, file: BinaryIO) -> None:
        manifest = {"format": FORMAT, **self._asdict()}
        arrays = manifest.pop("arrays")
        text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
        np.savez(file, manifest=text, **arrays)

    @classmethod
    def of(cls, data: bytes) -> "Snapshot":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if archive.testzip() is not None:
                raise ValueError("a checksum is wrong")
        with np.load(io.BytesIO(data), allow_pickle=False) as members:
            arrays = dict(members)
        manifest = json.loads(arrays.pop("manifest").tobytes())
        if manifest["format"] != FORMAT:
            raise ValueError("it is in another format")
        seed, seconds, identity, state = map(manifest.get, cls._fields[:4])
        return cls(seed, seconds, identity, state, arrays, manifest["version"])

    def identity_beside(self, today: Identity) -> Identity:
        """The saved identity. `today` fills in what an earlier version cannot tell."""
        if self.version == 1:
            return _identity_of_version_1(self.identity, today)
        saved = Identity(**self.identity)
        return saved if self.version == VERSION else saved.with_settings_of(today)


class CheckpointFile:
    """One handle on a file that others may have open too. Write only while it is `locked`."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self.name, self.path = path, path.resolve()
        # The file itself cannot carry the lock, as each snapshot replaces it.
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        self.forget()

    def forget(self) -> None:
        self.end, self.tail = 0, b""  # of what this handle has read or written
        self._written = 0, b""
        self.has_journal = False

    @contextmanager
    def locked(self) -> Iterator[None]:
        check_writable(self.path)  # or the lock would make a missing folder
        with self._lock.acquire(poll_interval=LOCK_POLL_SECONDS):
            yield

    def remove_lock(self) -> None:
        with suppress(OSError, ValueError), self.locked():
            Path(self._lock.lock_file).unlink()

    def read(self, anew: bool = False) -> tuple[Snapshot | None, list[Entry]]:
        """What this handle has not seen: later entries, or another snapshot and all of its own."""
        if not self.path.exists():
            self.forget()
            return None, []
        with self.path.open("rb") as file:
            is_known = not anew and _holds(file, self.end, self.tail)
            start = file.seek(self.end - len(self.tail) if is_known else 0)
            data = file.read()
        try:
            if is_known:
                snapshot, first = None, len(self.tail)
            else:
                heading = data.rfind(HEADING)
                snapshot = Snapshot.of(data if heading < 0 else data[:heading])
                first = 0 if heading < 0 else data.find(b"\n", heading + 1) + 1
                self.has_journal, first = first > 0, first or len(data)
            is_readable = snapshot is None or snapshot.version in range(1, VERSION + 1)
            *lines, torn = data[first:].split(b"\n")  # a killed writer may leave part of a line
            entries = [Entry.of(line) for line in lines if is_readable]
        except Exception as error:  # damage can surface as nearly anything
            raise ValueError(f"{self.name} is damaged, or is no checkpoint: {error}") from error
        if snapshot and not is_readable:
            raise ValueError(
                f"the checkpoint {self.name} has format version {snapshot.version}, "
                f"and this edakit reads up to version {VERSION}"
            )
        last = len(data) - len(torn)
        self.end, self.tail = start + last, data[last - TAIL_BYTES : last]
        return snapshot, entries

    def write(self, snapshot: Snapshot) -> None:
        self._check_nothing_is_new()
        heading = HEADING + secrets.token_hex(16).encode() + b"\n"
        with atomic_write(self.path) as file:
            snapshot.write(file)
            file.write(heading)
            self._written = file.tell(), heading[-TAIL_BYTES:]
        (self.end, self.tail), self.has_journal = self._written, True

    def append(self, entry: Entry) -> None:
        self._check_nothing_is_new()
        line = entry.as_line()
        with self.path.open("r+b") as file:
            file.truncate(file.seek(self.end))
            file.write(line)
            file.flush()
            self.end, self.tail = file.tell(), line[-TAIL_BYTES:]
            os.fsync(file.fileno())

    def _check_nothing_is_new(self) -> None:
        """Ctrl-C may have come after a snapshot took its place, and before that was noted."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            is_known = _holds(file, self.end, self.tail) or _holds(file, *self._written)
            if not is_known or b"\n" in file.read():
                raise ValueError(
                    "another run has written to it meanwhile, and that work would be lost. "
                    "Give each search a file of its own"
                )


def _holds(file: BinaryIO, end: int, tail: bytes) -> bool:
    file.seek(end - len(tail))
    return bool(tail) and file.read(len(tail)) == tail


def _identity_of_version_1(saved: dict[str, dict[str, Any]], today: Identity) -> Identity:
    """Version 1 described the user's code in another way. Its settings and arrays still compare."""
    old = {name: part for group in saved.values() for name, part in group.items()}
    parts = dict(today.parts)
    for name, part in old.items():
        if part is None and f"{name}.type" in parts:  # such as a constraint, added since
            parts[name] = "null"
        elif name in parts and not _is_users(name, parts):
            parts[name] = json.dumps(part, sort_keys=True)
    return Identity(parts, script="")


def _is_users(name: str, parts: dict[str, str]) -> bool:
    """Whether the part is the type of an object of the user's, or a list that holds one."""
    owner = name.removesuffix(".type")
    return any(key.startswith(f"{owner}.its ") for key in parts) or '"its ' in parts[name]
