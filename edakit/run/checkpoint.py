"""Saving a run as it goes, and taking it up again."""

import json
import os
import time
import zipfile
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edakit.run.run import Run
from edakit.storage.files import atomic_write, check_writable
from edakit.storage.identity import describe
from edakit.storage.state import Packer, Unpacker, settings_of

FORMAT = "edakit checkpoint"
VERSION = 1
# Saves are at least so far apart, and take at most this share of the run's time.
LEAST_INTERVAL = 0.2
MOST_SHARE = 0.05


@attrs.frozen
class Checkpoint:
    """A checkpoint file. `edited=True` vouches that a changed problem gives the same values."""

    path: Path = attrs.field(converter=Path)
    edited: bool = False


class Keeper:
    """Reads and checks a checkpoint before the run starts, and writes it from then on."""

    def __init__(
        self,
        checkpoint: str | os.PathLike[str] | Checkpoint,
        problem: Any,
        algorithm: Any,
        seed: int | None,
    ) -> None:
        given = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(Path(checkpoint))
        self.path, self.problem, self.seed = given.path, problem, seed
        check_writable(self.path)
        self.identity = {
            "algorithm": _leaves(describe(algorithm), "algorithm"),
            "problem": _leaves(describe(problem), "problem"),
        }
        self.edited, self.due = given.edited, 0.0
        self.saved: dict[str, Any] | None = None
        if self.path.exists():
            self.saved, self.arrays = self._read()
            if seed not in (None, self.saved["seed"]):
                raise ValueError(
                    f"the checkpoint {self.path} has seed {self.saved['seed']}, not {seed}"
                )
            self.seed = self.saved["seed"]

    def resume(self, run: Run) -> None:
        """Put a new run where the saved one was; with nothing saved, save it now."""
        context = run.context
        self.identity["space"] = _leaves(describe(context.space), "space") | {"direction": run.sign}
        if self.saved is None:
            self.save_if_due(run)
            return
        self._check_same(self.saved)
        try:
            state = Unpacker(settings_of(run.algorithm), self.arrays).unpack(self.saved["state"])
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"the checkpoint {self.path} cannot be resumed: {error}") from error
        run.search, run.tally = state["search"], state["tally"]
        context.rng.bit_generator.state = state["rng"]
        context.generation, context.evaluations = state["generation"], state["evaluations"]
        context.best, context.cache = state["best"], state["cache"]
        if state["problem"] is not None:
            context.problem.state = state["problem"]
        run.began -= self.saved["seconds"]
        context.deadline -= self.saved["seconds"]
        self.arrays = {}

    def save_if_due(self, run: Run) -> None:
        if (began := time.monotonic()) >= self.due:
            self._write(run)
            ended = time.monotonic()
            self.due = ended + max(LEAST_INTERVAL, (ended - began) / MOST_SHARE)

    def save_last(self, run: Run) -> None:
        """A run that broke off inside a step is not whole: then the last save stands."""
        if run.between_steps:
            # What the run itself changed, such as a count of calls, is not what the problem is.
            now, before = _leaves(describe(self.problem), "problem"), self.identity["problem"]
            self.identity["problem"] = {
                name: value for name, value in before.items() if now.get(name) == value
            }
            self._write(run)

    def _write(self, run: Run) -> None:
        context, packer = run.context, Packer(settings_of(run.algorithm))
        prepared = context.problem is not self.problem
        state = {
            "search": run.search,
            "tally": run.tally,
            "rng": context.rng.bit_generator.state,
            "generation": context.generation,
            "evaluations": context.evaluations,
            "best": context.best,
            "cache": context.cache,
            "problem": getattr(context.problem, "state", None) if prepared else None,
        }
        manifest = {"format": FORMAT, "version": VERSION, "seed": run.seed, "seconds": run.seconds}
        text = json.dumps({**manifest, "identity": self.identity, "state": packer.pack(state)})
        contents: dict[str, Any] = {"manifest": np.frombuffer(text.encode(), np.uint8)}
        contents |= packer.arrays
        with atomic_write(self.path) as file:
            np.savez(file, **contents)

    def _read(self) -> tuple[dict[str, Any], dict[str, Any]]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.testzip() is not None:
                    raise ValueError("a checksum is wrong")
            with np.load(self.path, allow_pickle=False) as stored:
                arrays = dict(stored)
            manifest = json.loads(arrays["manifest"].tobytes())
            if manifest["format"] != FORMAT:
                raise ValueError("it is in another format")
        except Exception as error:  # damage can surface as nearly anything
            raise ValueError(f"{self.path} is damaged, or is no checkpoint: {error}") from error
        if manifest["version"] != VERSION:
            raise ValueError(
                f"the checkpoint {self.path} has format version {manifest['version']}, "
                f"and this edakit reads version {VERSION}"
            )
        return manifest, arrays

    def _check_same(self, saved: dict[str, Any]) -> None:
        for part in ("algorithm", "space") if self.edited else ("algorithm", "space", "problem"):
            for name, value in saved["identity"][part].items():
                if self.identity[part].get(name) != value:
                    other = "other settings" if part == "algorithm" else "another problem"
                    error = ValueError(
                        f"the checkpoint {self.path} is from {other}: {name} differs. "
                        "Name another file, or delete it to start anew"
                    )
                    if part == "problem":
                        error.add_note("If the values are as before: Checkpoint(path, edited=True)")
                    raise error


def _leaves(description: Any, name: str) -> dict[str, Any]:
    """A nested description, flat, so that a difference can be named."""
    if not isinstance(description, dict):
        return {name: description}
    parts = sorted(description, key=lambda part: part != "type")
    return {
        leaf: value
        for part in parts
        for leaf, value in _leaves(description[part], f"{name}.{part}").items()
    }
