"""`edakit knapsack`: the items of most profit within the capacities."""

import dataclasses
import json
import math
import secrets
import time
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from problems.bayesnet.edge_text import printable
from problems.cli.options import RunOptions, notice, print_answer
from problems.cli.table_flags import Texts, describe_decisions
from problems.knapsack import ExactInterrupted, Knapsack, Packing
from problems.sheets import counted, parse_numbers


@Parameter(name="*", group="Table of items")
@dataclasses.dataclass(frozen=True, kw_only=True)
class ItemFlags:
    capacity: Texts = ()
    """COLUMN=AMOUNT, in place of the table's row named "capacity". Repeat for each resource."""
    profit: str | None = None
    """The column of profits, if it is not headed "profit" or "value"."""
    name: str | None = None
    """The column of item names."""
    sheet: str | None = None
    """The sheet of a workbook; by default the largest."""
    header_line: int | None = None
    """The line that names the columns, counting from 1."""
    first_line: int | None = None
    """The first line of data."""
    last_line: int | None = None
    """The last line of data."""
    delimiter: str | None = None
    """The character between cells, or 'tab'."""
    decimal: str | None = None
    """The decimal mark: '.' or ','."""
    encoding: str | None = None
    """The file's encoding, such as cp1251 or shift_jis."""

    def options(self) -> dict[str, Any]:
        given = {key: value for key, value in vars(self).items() if value not in (None, ())}
        if given.pop("capacity", None):
            given["capacities"] = dict(map(self._capacity, self.capacity))
            if len(given["capacities"]) < len(self.capacity):
                raise ValueError("--capacity names one column twice")
        return given

    def _capacity(self, text: str) -> tuple[str, float]:
        column, _, amount = text.rpartition("=")
        (number,), doubtful = parse_numbers([amount.strip()], self.decimal, usual="")
        number = math.inf if amount.strip() == "inf" else number
        if not column or not number >= 0:
            raise ValueError(f"--capacity takes COLUMN=AMOUNT, of 0 or more, not {text!r}")
        if doubtful and "," in amount:
            raise ValueError(f"--capacity {text}: the comma is ambiguous; write it without one")
        return column, float(number)


def knapsack(
    file: Path | None = None,
    /,
    *,
    index: int = 0,
    random: int | None = None,
    constraints: int | None = None,
    exact: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    run: RunOptions | None = None,
    reading: ItemFlags | None = None,
) -> None:
    """Solve a multidimensional knapsack.

    Parameters
    ----------
    file
        A table of items (CSV, TSV or a workbook), or instances in an OR-Library layout.
    index
        Which instance of the file, counting from 0.
    random
        In place of FILE: a random instance of so many items, made from the seed.
    constraints
        With --random: the number of resources (default 10).
    exact
        Prove the optimum by integer programming. --seconds limits the attempt.
    """
    run, options = run or RunOptions(), (reading or ItemFlags()).options()
    if file is not None and random is None and constraints is None:
        problem = Knapsack.read(file, index, **options)
    elif file is None and random is not None and not index and not options:
        if run.seed is None:
            run = dataclasses.replace(run, seed=secrets.randbits(32))
        problem = Knapsack.random(random, 10 if constraints is None else constraints, run.seed)
    else:
        raise ValueError("give either a file, with its flags, or --random N, with --constraints")
    size = counted(len(problem.profits), "item"), counted(len(problem.capacities), "resource")
    notice(f"{file or f'random, seed {run.seed}'}: {', '.join(size)}")
    for line in describe_decisions(problem.decisions):
        notice("  " + _one_line(line))
    if exact:
        _solve_exactly(problem, run)
    else:
        result, failure = run.optimize(problem)
        fields, text = _answer(problem, result.best, result.value, result.feasible)
        run.report(result, fields, text, failure)


def _solve_exactly(problem: Knapsack, run: RunOptions) -> None:
    search_flags = {
        "algorithm": run.algorithm,
        "generations": run.generations,
        "evaluations": run.evaluations,
        "checkpoint": run.checkpoint,
    }
    for flag, value in search_flags.items():
        if value is not None:
            raise ValueError(f"--exact runs no search of ours, so it takes no --{flag}")
    began, failure = time.perf_counter(), None
    try:
        optimum = problem.optimum(run.seconds)
        reason = "solved" if optimum.proven else "seconds"
    except ExactInterrupted as interrupted:
        optimum, reason, failure = interrupted.optimum, "interrupted", interrupted
    seconds = round(time.perf_counter() - began, 3)
    packing = problem.decode(optimum.solution)._replace(proven=optimum.proven)
    fields, text = _answer(problem, packing, optimum.value, feasible=True)
    about = {"seed": run.seed, "evaluations": 0, "seconds": seconds, "stop_reason": reason}
    print_answer(json.dumps(fields | about) if run.json else text, failure)


def _answer(
    problem: Knapsack, packing: Packing, value: float, feasible: bool
) -> tuple[dict[str, Any], str]:
    bound = problem.bound() if packing.bound is None else packing.bound
    gap = None
    if feasible:
        gap = 1 - value / bound if bound else 0.0
    fields = {"value": int(value) if value.is_integer() else value, "feasible": feasible}
    fields |= packing._replace(bound=bound, gap=gap)._asdict()

    if gap is None:
        lines = [f"Nothing that fits was found. The least overweight choice is worth {value:.16g}."]
    else:
        standing = "proven optimal" if packing.proven else "not proven optimal"
        lines = [f"value {value:.16g} ({standing})", f"LP bound {bound:.11g}, gap {gap:.3%}"]
    chosen = f"{len(packing.items):,} of {counted(len(problem.profits), 'item')}"
    if problem.names is None or problem.resources is None:
        return fields, "\n".join([*lines, f"{chosen}: {' '.join(packing.names)}"])
    for usage in zip(problem.resources, packing.used, problem.capacities, strict=True):
        lines.append(_one_line("{}: {:.16g} of {:.16g}".format(*usage)))
    names = [f"  {_one_line(name)}" for name in packing.names]
    return fields, "\n".join([*lines, f"{chosen}:", *names])


def _one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))
