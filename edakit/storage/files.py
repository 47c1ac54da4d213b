"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` once the block ends without an error."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            _lock(file)
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # it renames no open file
                file.close()
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove_stray_drafts(folder: Path) -> None:
    """Delete what killed writers left. A live writer holds a lock on its draft."""
    for draft in folder.glob(f".{'[0-9a-f]' * 16}.part"):
        with suppress(OSError):
            status = draft.stat()
            may_await_lock = not status.st_size and time.time() - status.st_mtime < 1
            with draft.open("r+b") as file:
                is_stray = not may_await_lock and _lock(file)
            if is_stray:
                draft.unlink()


def _lock(file: BinaryIO) -> bool:
    """Whether the file is now ours. Windows needs no lock, as it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `atomic_write` would fail on, before any work is spent on it."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is not a regular file")
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise ValueError(f"cannot write {path}: permission denied")
