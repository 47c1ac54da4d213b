"""The flags and the output that the searching commands share."""

import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import edakit as ek
from problems.cli.process import discard, notice

__all__ = ["RunOptions", "algorithm_named", "notice", "print_answer"]


def print_answer(text: str, failure: BaseException | None, remark: str | None = None) -> None:
    """Print the answer, and then raise whatever cut the search short, even if nobody reads."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        if failure is None:
            raise
        discard(sys.stdout)
    if remark:
        notice(remark)
    if failure is not None:
        raise failure


def algorithm_named(
    name: str, extra: Mapping[str, Callable[[], ek.Algorithm]] | None = None
) -> ek.Algorithm:
    known = {**ek.PRESETS, **(extra or {})}
    if name not in known:
        raise ValueError(f"there is no algorithm {name!r}: choose from {', '.join(known)}")
    return known[name]()


@Parameter(name="*", group="Search")
@dataclass(frozen=True, kw_only=True)
class RunOptions:
    algorithm: str | None = None
    """A published algorithm, such as pbil-rs or ebna-ga, in place of the default."""
    generations: int | None = None
    """Stop after so many generations. With no limit, the search ends by itself."""
    evaluations: int | None = None
    """Stop after so many evaluations."""
    seconds: float | None = None
    """Stop after so many seconds."""
    seed: int | None = None
    """Repeat an earlier run. Every run prints its seed."""
    threads: int | None = None
    """Use so many cores, and not all of them."""
    checkpoint: Path | None = None
    """Save the search in this file as it goes; the same command resumes from it."""
    edited: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Resume although the checkpoint seems to be of other data. You vouch that it is not."""
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Print the answer as one JSON object."""

    def optimize(
        self,
        problem: ek.Problem,
        extra_algorithms: Mapping[str, Callable[[], ek.Algorithm]] | None = None,
    ) -> tuple[ek.Result, BaseException | None]:
        """The best found, and the interrupt or the checkpoint's error that ended the search."""
        name = self.algorithm
        try:
            result = ek.optimize(
                problem,
                None if name is None else algorithm_named(name, extra_algorithms),
                generations=self.generations,
                evaluations=self.evaluations,
                seconds=self.seconds,
                seed=self.seed,
                threads=self.threads,
                checkpoint=self.checkpoint and ek.Checkpoint(self.checkpoint, self.edited),
            )
        except (ek.Interrupted, ek.CheckpointError) as failure:
            if failure.result.best is None:
                raise
            return failure.result, failure
        return result, None

    def report(
        self, result: ek.Result, fields: dict[str, Any], text: str, failure: BaseException | None
    ) -> None:
        """Print the answer, as a command's last act, and pass the failure on."""
        spreads = int(result.history["spreads"][-1])
        if self.json:
            run = {
                "seed": result.seed,
                "evaluations": result.evaluations,
                "generations": result.generations,
                "spreads": spreads,
                "seconds": round(result.seconds, 3),
                "stop_reason": result.stop_reason,
            }
            print_answer(json.dumps(fields | run), failure)
        else:
            remark = (
                f"seed {result.seed}, {result.evaluations:,} evaluations, {spreads} spreads, "
                f"{result.seconds:.2f} s, stop reason: {result.stop_reason}"
            )
            print_answer(text, failure, remark)
