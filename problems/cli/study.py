"""`edakit study`: the success-ratio experiment, with no script."""

import json as json_format
import math
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
from cyclopts import Parameter

import edakit as ek
from edakit.checks import check_whole
from edakit.parallel import cores
from edakit.storage import check_writable
from edakit.study import Study, check_run_count, markdown, plots, write_csv
from problems.cli.options import algorithm_named, notice
from problems.knapsack import Knapsack
from problems.knapsack.cases import random_cases

SEVERAL = Parameter(consume_multiple=True, negative="")
FILES = ("runs.csv", "summary.csv", "rank_tests.csv", "success_ratio.png", "evaluations.png")


def study(
    problem: Literal["knapsack"],
    /,
    *,
    out: Path,
    sizes: Annotated[tuple[int, ...], SEVERAL] = (20, 40, 60),
    algorithms: Annotated[tuple[str, ...], SEVERAL] = ("ssga", "ebna-bic", "ebna-ga"),
    instances: int = 10,
    runs: int = 10,
    evaluations: int = 10_000_000,
    constraints: int = 10,
    children: int = 50,
    workers: int | None = None,
    json: Annotated[bool, Parameter(negative="", show_default=False)] = False,
) -> None:
    """Run a success-ratio experiment on random knapsacks, against their proven optima.

    Args:
        problem: The kind of problem.
        out: The folder for tables, figures and saved runs. The same command resumes from it.
        sizes: Numbers of items.
        algorithms: Published algorithms, or `default` for the problem's own.
        instances: Random instances of each size.
        runs: Runs on each instance, with the seeds 1, 2, ...
        evaluations: A run fails if it has not found the optimum within so many.
        constraints: Resources of each instance.
        children: Children that ssga breeds at a step; 1 is the textbook form, and far slower.
        workers: Use so many processes, and not one a core.
        json: Print the summary and the rank tests as one JSON object.
    """
    workers = cores() if workers is None else workers
    for name, count in {"instances": instances, "runs": runs, "workers": workers}.items():
        check_whole(name, count)
    extra: Any = {"ssga": lambda: ek.ssga(children=children), "default": lambda: None}
    chosen = {name: algorithm_named(name, extra) for name in algorithms}
    # The optima take a while, so every setting is checked first, on stand-ins that lack them.
    check_run_count(len(set(sizes)) * instances * len(chosen) * runs)
    stand_ins = {str(size): Knapsack.random(size, constraints, 1) for size in sizes}
    design = Study(stand_ins, chosen, runs, evaluations=evaluations)
    if out.is_file():
        raise ValueError(f"--out must be a folder, and {out} is a file")
    out.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        check_writable(out / name)

    if "ssga" in chosen and children > 1:
        notice(f"ssga breeds {children} children at a step, for speed; see --children")
    try:
        cases = random_cases(
            sorted(sizes), out, instances=instances, constraints=constraints, workers=workers
        )
        results = attrs.evolve(design, problems=cases).run(out, workers=workers)
    except KeyboardInterrupt:
        notice(f"the finished runs are saved in {out}: the same command resumes")
        raise

    summary, tests = results.summary("size"), results.rank_tests("size")
    for name, rows in zip(FILES, (results.rows, summary, tests), strict=False):
        write_csv(rows, out / name)
    for plot in (plots.success_ratio, plots.evaluations):
        plots.save(plot(results), out / f"{plot.__name__}.png")
    if json:
        print(json_format.dumps({"summary": list(map(_finite, summary)), "rank_tests": tests}))
    else:
        print(markdown(list(map(_brief, summary))))
    notice(f"wrote {', '.join(FILES)} in {out}")


def _finite(row: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN and no infinity."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in row.items()
    }


def _brief(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "size": row["size"],
        "algorithm": row["algorithm"],
        "successes": f"{row['successes']}/{row['runs']}",
        "95% interval": f"{row['success_low']:.2f}-{row['success_high']:.2f}",
        "mean evaluations": row["mean_evaluations"],
        "expected running time": row["expected_running_time"],
    }
