"""The checkpoint's file: a JSON manifest and its arrays, in a NumPy archive."""

import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.storage.files import atomic_write
from edakit.storage.identity import Identity

FORMAT = "edakit checkpoint"
VERSION = 3


class CheckpointFile(NamedTuple):
    """`state` is a packed tree that points into `arrays`."""

    seed: int
    seconds: float
    identity: dict[str, Any]
    state: Any
    arrays: dict[str, NDArray[Any]]
    version: int = VERSION

    def write(self, path: Path) -> None:
        manifest = {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "seconds": self.seconds,
            "identity": self.identity,
            "state": self.state,
        }
        text = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
        members: dict[str, Any] = {"manifest": text, **self.arrays}
        with atomic_write(path) as file:
            np.savez(file, **members)

    @classmethod
    def read(cls, path: Path) -> "CheckpointFile":
        try:
            with zipfile.ZipFile(path) as archive:
                if archive.testzip() is not None:
                    raise ValueError("a checksum is wrong")
            with np.load(path, allow_pickle=False) as members:
                arrays = dict(members)
            manifest = json.loads(arrays.pop("manifest").tobytes())
            if manifest["format"] != FORMAT:
                raise ValueError("it is in another format")
        except Exception as error:  # damage can surface as nearly anything
            raise ValueError(f"{path} is damaged, or is no checkpoint: {error}") from error
        if (version := manifest["version"]) not in range(1, VERSION + 1):
            raise ValueError(
                f"the checkpoint {path} has format version {version}, "
                f"and this edakit reads up to version {VERSION}"
            )
        seed, seconds = manifest["seed"], manifest["seconds"]
        return cls(seed, seconds, manifest["identity"], manifest["state"], arrays, version)

    def identity_beside(self, today: Identity) -> Identity:
        """The saved identity. `today` fills in what an earlier version cannot tell."""
        if self.version == 1:
            return _identity_of_version_1(self.identity, today)
        saved = Identity(**self.identity)
        return saved if self.version == VERSION else saved.with_settings_of(today)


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
