"""From a path to bytes, and from bytes to text."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_BYTES = 2**31
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    content = io.BytesIO()
    with Path(path).open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            while block := stream.read(2**22):
                content.write(block)
                if max(content.tell(), os.fstat(file.fileno()).st_size) > MAX_BYTES:
                    raise ValueError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is a damaged gzip file: {error}") from None
    return content.getvalue()


def detect_encoding(content: bytes) -> str | None:
    """None for content that is not text."""
    import chardet

    return chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]


@contextmanager
def open_text(content: bytes, encoding: str | None, source: str) -> Iterator[io.TextIOWrapper]:
    """Decode as the lines are read, so that a large file is in memory only once."""
    if encoding is None:
        raise ValueError(f"{source} is not a text file; if it is one, give its encoding")
    try:
        yield io.TextIOWrapper(io.BytesIO(content), encoding)
    except UnicodeError:
        line = content.decode(encoding, "replace").partition("\ufffd")[0].count("\n") + 1
        raise ValueError(
            f"{source}, line {line}: this is not {encoding} text; give the file's encoding"
        ) from None


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, gzipped or not."""
    content = read_bytes(path)
    with open_text(content, detect_encoding(content), str(path)) as text:
        return text.read()
