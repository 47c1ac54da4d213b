"""The steps that a run has taken since its last snapshot, and their lines in a checkpoint."""

import base64
import json
import zlib
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Step = tuple[str, dict[str, Any]]
"""A name, and arrays by name."""


class Entry(NamedTuple):
    """Steps that were saved together, with the limits that the search suited itself to."""

    steps: list[Step]
    seconds: float
    budget: float
    has_target: bool
    changing: list[str]
    """The parts of the problem's identity that running has changed."""

    def as_line(self) -> bytes:
        steps = [(name, {key: _text(own[key]) for key in own}) for name, own in self.steps]
        text = json.dumps(self._asdict() | {"steps": steps}).encode()
        return b"%s %08x\n" % (text, zlib.crc32(text))

    @classmethod
    def of(cls, line: bytes) -> "Entry":
        text, _, checksum = line.rpartition(b" ")
        if checksum != b"%08x" % zlib.crc32(text):
            raise ValueError("a checksum is wrong")
        fields = json.loads(text)
        steps = [(name, {key: _array(*own[key]) for key in own}) for name, own in fields["steps"]]
        return cls(**fields | {"steps": steps})


def _text(array: NDArray[Any]) -> tuple[str, tuple[int, ...], str]:
    return array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()


def _array(dtype: str, shape: list[int], text: str) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()


class Journal:
    """Steps that await writing. One thread may note them while another takes them.

    `room` is in bytes. Past it, or past a step that cannot be noted, only a snapshot will do.
    """

    def __init__(self, room: int, is_blank: bool = True) -> None:
        self.steps: deque[Step] = deque()
        self.room = room
        self.is_blank = is_blank

    @property
    def is_whole(self) -> bool:
        return self.room >= 0

    def note(self, name: str, **fields: NDArray[Any] | np.generic) -> None:
        self.is_blank = False
        for field in fields.values():
            self.room -= field.nbytes
        if self.room >= 0:
            self.steps.append((name, {key: field.copy() for key, field in fields.items()}))

    def break_off(self) -> None:
        self.is_blank, self.room = False, -1

    def take(self) -> list[Step]:
        return [self.steps.popleft() for _ in range(len(self.steps))]
