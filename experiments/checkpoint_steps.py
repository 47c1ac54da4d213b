"""The cost of `suggest` and `report` with a checkpoint, as the trials before them grow."""

import argparse
import tempfile
import time
from pathlib import Path

import edakit as ek


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, nargs="+", default=[500, 5000, 50_000])
    parser.add_argument("--timed", type=int, default=1000)
    options = parser.parse_args()
    problem = ek.FunctionProblem(sum, ek.Binary(200), "max")
    print("trials before  CPU ms a trial  wall ms a trial  CPU s to reopen")
    for trials in options.trials:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "run"
            ek.optimize(problem, evaluations=trials, seed=1, checkpoint=path, progress=False)
            run = ek.black_box().start(problem, checkpoint=path)
            run.tell(run.ask().sum(axis=1))
            cpu, wall = time.process_time(), time.perf_counter()
            for _ in range(options.timed):
                trial = run.suggest()
                run.report(trial, trial.solution.sum())
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            began, each = time.process_time(), 1000 / options.timed
            ek.black_box().start(problem, checkpoint=path)
            reopening = time.process_time() - began
            print(f"{trials:13,} {cpu * each:15.2f} {wall * each:16.2f} {reopening:16.2f}")


if __name__ == "__main__":
    main()
