"""Saving a run as it goes, and taking it up again."""

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import attrs

from edakit.run.evaluation import Evaluator
from edakit.run.result import CheckpointError, ObjectiveError
from edakit.run.resuming.generators import GLOBAL, generators_in, restoring
from edakit.run.resuming.recheck import Verdict, recheck
from edakit.run.run import Run
from edakit.storage.checkpoint_file import CheckpointFile
from edakit.storage.files import check_writable, remove_stray_drafts
from edakit.storage.identity import Identity
from edakit.storage.state import Packer, Unpacker, settings_of

MIN_SECONDS_BETWEEN_SAVES = 0.2
MAX_SHARE_OF_TIME = 0.05
UNDER_NOISE = "algorithm under noise"  # the one that takes over when a run notices it
VOUCH = "If the saved values are still right, resume with Checkpoint(path, edited=True)"


@runtime_checkable
class HasChanged(Protocol):
    """A problem, an algorithm or a part of one whose defaults are not those of earlier releases."""

    former_defaults: Mapping[int, str]
    """For each such version of the checkpoint, the options that resume its runs, in a sentence."""


@runtime_checkable
class WasReplaced(Protocol):
    """A default algorithm that is not the one that wrote every earlier version."""

    def in_version(self, version: int) -> Any: ...


@attrs.frozen
class Checkpoint:
    """A checkpoint file, for when a plain path is not enough.

    Args:
        path: The file.
        edited: Resume although the problem's code or data has changed. You vouch that the saved
            values are still right.
    """

    path: Path = attrs.field(converter=Path)
    edited: bool = False


class Checkpointer:
    """Resumes a run from its file, and saves it from then on. A refused file is never written."""

    def __init__(
        self,
        checkpoint: str | os.PathLike[str] | Checkpoint,
        problem: Any,
        seed: int | None,
    ) -> None:
        given = checkpoint if isinstance(checkpoint, Checkpoint) else Checkpoint(Path(checkpoint))
        self.path, self.edited, self.seed = given.path, given.edited, seed
        check_writable(self.path)
        self.things = {"problem": problem}
        self.identity = Identity.of(**self.things)
        self.due, self.has_written = 0.0, False
        self.saved = CheckpointFile.read(self.path) if self.path.exists() else None
        if self.saved:
            if seed not in (None, self.saved.seed):
                raise ValueError(
                    f"the checkpoint {self.path} has seed {self.saved.seed}, not {seed}"
                )
            self.seed = self.saved.seed

    def resume(self, run: Run, evaluator: Evaluator | None) -> Verdict | None:
        """Put a new run where the saved one was, and give the check's verdict if one was made."""
        context = run.context
        coding = {
            "algorithm.noisy": context.noisy,
            "algorithm": run.algorithm,
            "space": context.space,
            "direction": run.sign,
        }
        self.things |= coding
        self.identity = Identity(self.identity.parts | Identity.of(**coding).parts)
        verdict, saved, self.saved = None, self.saved, None
        if saved is None:
            self.save_if_due(run)
        else:
            verdict = self._take_up(run, saved, evaluator)
            run.began -= saved.seconds
            run.context.deadline -= saved.seconds
        remove_stray_drafts(self.path.resolve().parent)
        return verdict

    def _take_up(
        self, run: Run, saved: CheckpointFile, evaluator: Evaluator | None
    ) -> Verdict | None:
        try:
            self._refuse_changes(saved, run.algorithm)
            self._restore(run, saved)
            return None if self.edited or evaluator is None else self._recheck(run, evaluator)
        except ValueError as error:
            for part in (self.things["problem"], *settings_of(run.algorithm).values()):
                if isinstance(part, HasChanged) and saved.version in part.former_defaults:
                    raise ValueError(f"{error}. {part.former_defaults[saved.version]}") from error
            raise

    def save_if_due(self, run: Run) -> None:
        if (began := time.monotonic()) >= self.due:
            self._write(run)
            ended = time.monotonic()
            self.due = ended + max(MIN_SECONDS_BETWEEN_SAVES, (ended - began) / MAX_SHARE_OF_TIME)

    def save_last(self, run: Run) -> None:
        """A run that broke off inside a step is not whole: then the last save stands."""
        changed_by_run = self.identity.differences(Identity.of(**self.things))
        self.identity = self.identity.with_state(changed_by_run)
        if run.between_steps:
            self._write(run)
        elif changed_by_run and self.has_written:
            last = CheckpointFile.read(self.path)
            last._replace(identity=attrs.asdict(self.identity)).write(self.path)

    def _refuse_changes(self, file: CheckpointFile, algorithm: Any) -> None:
        today = self.identity
        if (writer := _writer(file, algorithm)) is not algorithm:
            today = attrs.evolve(today, parts=today.parts | Identity.of(algorithm=writer).parts)
        saved = file.identity_beside(today)
        # The algorithm and the space first, as `edited` cannot vouch for them.
        for name in sorted(saved.changes(today), key=lambda n: n.startswith("problem")):
            is_problem = name.startswith("problem")
            if is_problem and self.edited:
                break
            other = "other settings" if name.startswith("algorithm") else "another problem"
            old = json.loads(saved.parts.get(name, "[]"))
            is_readable = not isinstance(old, list) and " " not in f"{name}{old}"
            was = f" (it was {old!r})" if is_readable else ""
            raise self._refusal(f"{other}: {name} differs{was}", is_problem)
        self.identity = self.identity.with_state(saved.state)

    def _recheck(self, run: Run, evaluator: Evaluator) -> Verdict | None:
        if (best := run.best) is None:
            return None
        try:
            with restoring([*GLOBAL, *generators_in(self.things["problem"]).values()]):
                verdict = recheck(run.samples.with_best(best), evaluator.outcomes, has_best=True)
        except ObjectiveError as error:
            error.result = attrs.evolve(run.result, stop_reason="error")
            error.add_note(f"It had a value in the checkpoint {self.path}")
            raise
        if verdict.difference:
            raise self._refusal(f"another problem: {verdict.difference}", can_vouch=True)
        return verdict

    def _refusal(self, cause: str, can_vouch: bool) -> ValueError:
        error = ValueError(
            f"the checkpoint {self.path} is from {cause}. "
            "Name another file, or delete it to start anew"
        )
        if can_vouch:
            error.add_note(VOUCH)
        return error

    def _restore(self, run: Run, saved: CheckpointFile) -> None:
        context, settings = run.context, settings_of(_writer(saved, run.algorithm))
        if saved.version > 1:
            settings |= settings_of(run.under_noise, UNDER_NOISE)
        unpacker = Unpacker(settings, saved.arrays, saved.version)
        try:
            state = unpacker.unpack(saved.state)
        except (ValueError, LookupError, TypeError) as error:
            raise ValueError(f"the checkpoint {self.path} cannot be resumed: {error}") from error
        run.state = state["tally" if saved.version == 1 else "run"]
        context.rng.bit_generator.state = state["rng"]
        context.generation, context.evaluations = state["generation"], state["evaluations"]
        context.best, context.cache = state["best"], state["cache"]
        if run.state.noise.is_found:
            run.take_as_noisy()
        if unpacker.met_retired:
            run.adopt_saved()
        else:
            run.search = state["search"]
            if saved.version == 1 and run.state.batch is not None:
                run.batch.memo = unpacker.memo_of(run.search)
        if state["problem"] is not None:
            context.problem.state = state["problem"]

    def _write(self, run: Run) -> None:
        name = UNDER_NOISE if run.state.noise.is_found else "algorithm"
        context, packer = run.context, Packer(settings_of(run.algorithm, name))
        state = {
            "search": run.search,
            "run": run.state,
            "rng": context.rng.bit_generator.state,
            "generation": context.generation,
            "evaluations": context.evaluations,
            "best": context.best,
            "cache": context.cache,
            "problem": context.problem.state if run.problem_has_state else None,
        }
        try:
            packed = packer.pack(state)
            file = CheckpointFile(
                run.seed, run.seconds, attrs.asdict(self.identity), packed, packer.arrays
            )
            file.write(self.path)
            self.has_written = True
        except (OSError, ValueError, TypeError) as cause:
            if isinstance(cause, TypeError) and not context.evaluations:
                raise
            error = CheckpointError(f"the checkpoint {self.path} could not be written: {cause}")
            error.result = attrs.evolve(run.result, stop_reason="error")
            raise error from cause


def _writer(saved: CheckpointFile, algorithm: Any) -> Any:
    """The algorithm that the same call ran when the file was written."""
    return algorithm.in_version(saved.version) if isinstance(algorithm, WasReplaced) else algorithm
