"""The flags and the output that the searching commands share."""

import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import edakit as ek


def notice(text: str) -> None:
    """Tell the user something, off standard output, which holds the answer alone."""
    print(text, file=sys.stderr)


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
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False
    """Print the answer as one JSON object."""

    def optimize(
        self,
        problem: ek.Problem,
        extra_algorithms: Mapping[str, Callable[[], ek.Algorithm]] | None = None,
    ) -> ek.Result:
        """Search. Ctrl-C gives the best so far, if there is one."""
        name = self.algorithm
        try:
            return ek.optimize(
                problem,
                None if name is None else algorithm_named(name, extra_algorithms),
                generations=self.generations,
                evaluations=self.evaluations,
                seconds=self.seconds,
                seed=self.seed,
                threads=self.threads,
                checkpoint=self.checkpoint,
            )
        except ek.Interrupted as interrupted:
            if interrupted.result.best is None:
                raise
            return interrupted.result

    def report(self, result: ek.Result, fields: dict[str, Any], text: str) -> None:
        """Print the answer, as a command's last act: after Ctrl-C it passes the interrupt on."""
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
            print(json.dumps(fields | run), flush=True)
        else:
            print(text, flush=True)
            notice(
                f"seed {result.seed}, {result.evaluations:,} evaluations, {spreads} spreads, "
                f"{result.seconds:.2f} s, stop reason: {result.stop_reason}"
            )
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
