"""How busy workers stay on uneven evaluations, and what the default makes of noise."""

import argparse
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np

import edakit as ek

WORKERS = 8
SETTINGS = {"rate": ek.Real(1e-6, 1, log=True), "depth": ek.Integer(1, 24), "kind": [0, 1, 2]}
SPACES = {"bits": ek.Binary(100), "mixed": ek.Mixed(SETTINGS | {"shift": ek.Real(-1, 1)})}
MEDIAN_SECONDS, SIGMA, MOST_SECONDS = 0.04, 1.2, 2.0


def slow(folder: str, sigma: float, solution: Any) -> float:
    """Sleeps for a log-normal time, and leaves a note of when."""
    began = time.time()
    time.sleep(min(np.random.default_rng().lognormal(np.log(MEDIAN_SECONDS), sigma), MOST_SECONDS))
    Path(folder, uuid4().hex).write_text(f"{began} {time.time()}")
    return squares(solution)


def squares(solution: Any) -> float:
    return float(
        np.sum(np.square(list(solution.values()) if isinstance(solution, dict) else solution))
    )


@contextmanager
def pool(kind: str) -> Iterator[dict[str, Any]]:
    if kind == "processes":
        yield {"workers": WORKERS}
    elif kind == "threads":
        with ThreadPoolExecutor(WORKERS) as executor:
            yield {"executor": executor}
    else:
        from distributed import Client

        address = "127.0.0.1:0"
        with Client(
            n_workers=2, threads_per_worker=WORKERS // 2, dashboard_address=address
        ) as client:
            yield {"executor": client}


def busy_share(
    space: ek.Space, kind: str, evaluations: int, sigma: float, asynchronous: bool
) -> float:
    """From when the workers have all started until the last evaluation has."""
    with TemporaryDirectory() as folder, pool(kind) as options:
        function = partial(slow, folder, sigma)
        ek.minimize(function, space, evaluations=evaluations, asynchronous=asynchronous, **options)
        spans = np.array([np.loadtxt(path) for path in Path(folder).iterdir()])
    first, last = np.sort(spans[:, 0])[[4 * WORKERS, -1]]
    return float(np.diff(spans.clip(first, last)).sum() / (WORKERS * (last - first)))


def noisy_one_max(
    seed: int, algorithm: ek.Algorithm | None, evaluations: int, noisy: bool | None
) -> tuple[float, ...]:
    """The true value of the answer, how far the reported one is from that, and the stated error."""
    rng = np.random.default_rng([seed, 1])
    result = ek.maximize(
        lambda bits: bits.sum(axis=1) + rng.normal(0, 10, len(bits)),
        ek.Binary(100),
        algorithm,
        vectorized=True,
        evaluations=evaluations,
        seed=seed,
        noisy=noisy,
    )
    return result.best.sum(), abs(result.value - result.best.sum()), result.error


def print_workers(kind: str, quick: bool) -> None:
    evaluations = 50 if quick else 400
    print("| space | equal times | uneven times | uneven, asynchronous |")
    print("| --- | ---: | ---: | ---: |")
    modes = [(0.0, False), (SIGMA, False), (SIGMA, True)]
    for name, space in SPACES.items():
        ek.minimize(squares, space, evaluations=5 * evaluations, seed=1)  # loads the kernels
        shares = [f"{busy_share(space, kind, evaluations, *mode):.0%}" for mode in modes]
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


def print_noise(quick: bool) -> None:
    print("| algorithm | evaluations | `noisy` | true value | miss | largest miss | stated error |")
    print("| --- | ---: | --- |" + " ---: |" * 4)
    seeds = range(2) if quick else range(1000, 1040)
    long = 2000 if quick else 20_000
    for name, evaluations in [("default", 200), ("default", long), ("PBIL-RS", long)]:
        algorithm = None if name == "default" else ek.pbil_rs()
        for noisy in (None, True, False):
            runs = [noisy_one_max(seed, algorithm, evaluations, noisy) for seed in seeds]
            value, miss, error = np.transpose(runs)
            figures = [f"{x:.1f}" for x in (value.mean(), miss.mean(), miss.max(), error.mean())]
            print(f"| {name} | {evaluations:,} | `{noisy}` | {' | '.join(figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["uneven", "noisy"])
    parser.add_argument("--quick", action="store_true", help="a few short runs")
    parser.add_argument("--workers", choices=["threads", "processes", "Dask"], default="threads")
    arguments = parser.parse_args()
    if arguments.table == "uneven":
        print_workers(arguments.workers, arguments.quick)
    else:
        print_noise(arguments.quick)


if __name__ == "__main__":
    main()
