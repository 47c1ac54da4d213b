"""The default on mixed spaces, beside Optuna's TPE, CatCMA with margin and random search.

    python experiments/mixtures.py short --rows rows.jsonl

The parts are `short`, `queue` (8 suggestions always out) and `long`. Each run is added to the rows
file as it ends, and is not repeated. The settings were tuned on seeds above 100.
"""

import argparse
import json
import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mixtures_problems import PROBLEMS, REAL, SYNTHETIC, Case, Settings

import edakit as ek
from edakit.arrays import Floats

Trial = tuple[Settings, Callable[[float], object]]
"""Settings to evaluate, and what takes their loss."""
SOLVED = 1e-8


def edakit(variables: Settings, seed: int, budget: int) -> Iterator[Trial]:
    run = ek.black_box().start(ek.Mixed(variables), "min", seed, evaluations=budget, noisy=False)
    while trial := run.suggest():
        yield trial.solution, partial(run.report, trial)


def random(variables: Settings, seed: int, budget: int) -> Iterator[Trial]:
    space = ek.Mixed(variables)
    for code in space.random(budget, np.random.default_rng(seed)):
        yield space.decode(code), float


def tpe(variables: Settings, seed: int, budget: int) -> Iterator[Trial]:
    """With Optuna's defaults. A failure is told as infinite, since TPE ignores a failed trial."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def distribution(kind: Any) -> Any:
        if isinstance(kind, list):
            return CategoricalDistribution(kind)
        if isinstance(kind, ek.Integer):
            return IntDistribution(int(kind.low[0]), int(kind.high[0]), bool(kind.is_log[0]))
        return FloatDistribution(kind.low[0], kind.high[0], bool(kind.is_log[0]))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    distributions = {name: distribution(kind) for name, kind in variables.items()}
    while True:
        trial = study.ask(distributions)
        yield {name: trial.params[name] for name in variables}, partial(study.tell, trial)


def cat_cma(variables: Settings, seed: int, budget: int) -> Iterator[Trial]:
    """`cmaes`'s CatCMAwM on the space's own scales, started again whenever it says to stop."""
    from cmaes import CatCMAwM

    space, rng = ek.Mixed(variables), np.random.default_rng(seed)
    is_real, is_integer = ~space.is_whole, space.is_whole & ~space.is_label
    levels = [
        space.to_unit(np.arange(space.low[at], space.high[at] + 1)[:, None] + 0 * space.low)[:, at]
        for at in np.flatnonzero(is_integer)
    ]
    sizes = space.sizes[space.is_label].astype(int)
    while True:
        search = CatCMAwM([[0, 1]] * is_real.sum(), levels or None, sizes, seed=rng.integers(2**31))
        while not (search.generation and search.should_stop()):
            samples, losses = [search.ask() for _ in range(search.population_size)], list[float]()
            for sample in samples:
                point = np.zeros(len(space))
                point[is_real], point[is_integer] = sample.x, sample.z if levels else []
                point[space.is_label] = (sample.c.argmax(axis=1) + 0.5) / sizes
                yield space.decode(space.from_unit(point)), losses.append
            search.tell(list(zip(samples, np.minimum(losses, 1e6), strict=True)))


OPTIMISERS = {"edakit": edakit, "TPE": tpe, "CatCMAwM": cat_cma, "random": random}


class Part(NamedTuple):
    optimisers: tuple[str, ...]
    marks: tuple[int, ...]
    """The evaluations after which losses are shown. The last is the budget."""
    seeds: int
    real_seeds: int
    out: int = 1


PARTS = {
    "short": Part(("edakit", "TPE", "random"), (50, 100, 200, 500), 7, 15),
    "queue": Part(("edakit", "TPE"), (100, 200), 3, 7, out=8),
    "long": Part(("edakit", "CatCMAwM"), (1000, 10_000), 5, 0),
}


def measure(case: Case, optimiser: str, seed: int, budget: int, out: int) -> dict[str, Any]:
    """Each new least loss with its evaluation, and the optimiser's own seconds an evaluation.

    Of the trials that are out, a random one comes back next.
    """
    trials, rng = OPTIMISERS[optimiser](case.variables, seed, budget), np.random.default_rng(seed)
    pending = [next(trials)]  # any import is over now
    steps, least, own = [], math.inf, -time.process_time()
    for count in range(1, budget + 1):
        while len(pending) < min(out, budget + 1 - count):
            pending.append(next(trials))
        settings, report = pending.pop(rng.integers(out) % len(pending) if out > 1 else 0)
        own += time.process_time()
        loss = case.loss(settings)
        own -= time.process_time()
        report(loss if optimiser == "edakit" or loss < math.inf else math.inf)
        if loss < least:
            steps.append((count, least := loss))
        if least <= SOLVED:
            break
    return {"steps": steps, "seconds": (own + time.process_time()) / count}


def losses_at(runs: list[dict[str, Any]], mark: int) -> Floats:
    least = [min((v for at, v in run["steps"] if at <= mark), default=math.inf) for run in runs]
    return np.where(np.greater(least, SOLVED), least, 0.0)


def report(rows: list[dict[str, Any]], part: Part, problems: list[str]) -> None:
    """Median losses. Then how often ours is at least as good as the first peer's, seed by seed."""

    def runs(problem: str, optimiser: str) -> list[dict[str, Any]]:
        own = [row for row in rows if (row["problem"], row["optimiser"]) == (problem, optimiser)]
        return sorted(own, key=lambda row: row["seed"])

    print("| problem |", " | ".join(f"{mark:,}" for mark in part.marks), "|")
    print("| --- " * (1 + len(part.marks)) + "|")
    for problem in problems:
        digits = 3 if PROBLEMS[problem] in REAL else 2
        cells = [
            " / ".join(
                f"{np.median(losses_at(runs(problem, optimiser), mark)):.{digits}g}"
                for optimiser in part.optimisers
            )
            for mark in part.marks
        ]
        print(f"| {problem} |", " | ".join(cells), "|")
    print()
    for (kind, group), share in product({"synthetic": SYNTHETIC, "real": REAL}.items(), (1, 2)):
        if names := [name for name in problems if PROBLEMS[name] in group]:
            ours, peers = ([runs(name, each) for name in names] for each in part.optimisers[:2])
            cells = [_standing(ours, mark // share, peers, mark) for mark in part.marks]
            print(f"| {kind}, in {'half' if share > 1 else 'as many'} |", " | ".join(cells), "|")
    for optimiser in part.optimisers:
        seconds = [row["seconds"] for row in rows if row["optimiser"] == optimiser]
        print(f"{optimiser}: median {1e3 * np.median(seconds):.3f} ms an evaluation", end=", ")
        print(f"at most {1e3 * max(seconds):.3f}")


def _standing(ours: list[Any], our_mark: int, peers: list[Any], peer_mark: int) -> str:
    """The problems whose median is as good, and the share of runs won, with a tie as a half."""
    pairs = [
        (losses_at(one, our_mark), losses_at(other, peer_mark))
        for one, other in zip(ours, peers, strict=True)
    ]
    medians = sum(np.median(one) <= np.median(other) for one, other in pairs)
    won = np.mean([(1 + np.sign(other - one)) / 2 for one, other in pairs])
    return f"{medians} of {len(pairs)}, {won:.0%}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--rows", type=Path, required=True)
    parser.add_argument("--only", choices=OPTIMISERS, help="run this one, and print nothing")
    parser.add_argument("--synthetic", action="store_true", help="leave out the real models")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args(arguments)
    part = PARTS[options.part]
    if options.quick:
        part = part._replace(marks=(16,), seeds=1, real_seeds=min(1, part.real_seeds))
    if options.synthetic:
        part = part._replace(real_seeds=0)
    seeds = {name: part.real_seeds if f in REAL else part.seeds for name, f in PROBLEMS.items()}
    options.rows.touch()
    saved = map(json.loads, options.rows.read_text().splitlines())
    rows = [row for row in saved if row["part"] == options.part]
    for problem, optimiser in product(seeds, [options.only] if options.only else part.optimisers):
        for seed in range(1, seeds[problem] + 1):
            key = {"part": options.part, "problem": problem, "optimiser": optimiser, "seed": seed}
            if not any(key.items() <= row.items() for row in rows):
                case = PROBLEMS[problem](np.random.default_rng([seed, 0xCA5E]))
                rows.append(key | measure(case, optimiser, seed, part.marks[-1], part.out))
                with options.rows.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
    if not options.only:
        report(rows, part, [name for name in seeds if seeds[name]])


if __name__ == "__main__":
    main()
