"""What the benchmarks of constraints and of conditional spaces share: their options and rows."""

import argparse
import json
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def parser(description: str | None, peers: Collection[str], seeds: int) -> argparse.ArgumentParser:
    """The caller adds --optimisers."""

    def label(name: str) -> str:
        if name in peers:
            raise argparse.ArgumentTypeError(f"{name!r} is the name of a peer")
        return name

    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = options.add_argument
    add("--rows", type=Path, required=True)
    add("--half", choices=("tuning", "held-out"), default="tuning")
    add("--label", type=label, default="edakit", help="the name for edakit's rows")
    add("--problems", type=re.compile, default="", metavar="REGEX", help="found in their names")
    add("--seeds", type=int, default=seeds)
    add("--silent", action="store_true", help="print no table, so that a half stays unseen")
    return options


def matching(names: Iterable[str], pattern: re.Pattern[str]) -> list[str]:
    if found := [name for name in names if pattern.search(name)]:
        return found
    raise SystemExit(f"no problem in this half matches {pattern.pattern!r}")


class Rows:
    """A file with a line of JSON for each run that has ended."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self.rows: list[Row] = [json.loads(line) for line in path.read_text().splitlines()]

    def where(self, **fields: Any) -> list[Row]:
        return [row for row in self.rows if all(row[name] == fields[name] for name in fields)]

    def add(self, run: Callable[[], Row], **key: Any) -> None:
        """Does nothing if a run with this key has ended."""
        if self.where(**key):
            return
        began = time.process_time()
        row = key | run() | {"seconds": round(time.process_time() - began, 3)}
        self.rows.append(row)
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)

    def narrow(self, problems: Collection[str], seeds: Collection[int]) -> None:
        """Leaves the other rows out of the tables. They stay in the file."""
        self.rows = [
            row for row in self.rows if row["problem"] in problems and row["seed"] in seeds
        ]

    def optimisers(self, peers: Sequence[str]) -> list[str]:
        """Those that have rows, with the peers last."""
        names = dict.fromkeys(row["optimiser"] for row in self.rows)
        return [name for name in names if name not in peers] + [n for n in peers if n in names]
