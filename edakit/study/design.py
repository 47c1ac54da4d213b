"""What a study consists of, and how it is run and resumed."""

import copy
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit import PRESETS, Algorithm, Result, Run, __version__, optimize
from edakit.checks import check_methods, check_whole, number
from edakit.files import check_writable
from edakit.fingerprint import describe, fingerprint
from edakit.problem import check_problem
from edakit.progress import progress_bar
from edakit.run.limits import Limits
from edakit.study.index import Entry, write_index
from edakit.study.results import Results
from edakit.study.store import FolderStore, MemoryStore, Record, Store
from edakit.threads import thread_count
from edakit.workers import Workers

MOST_RUNS = 1_000_000


@attrs.frozen
class Case:
    """A problem in a study. A run succeeds, and ends, when it reaches `target`.

    `size` places the problem in the plots; it is the number of variables unless given.
    """

    name: str = attrs.field(converter=str)
    problem: Any = attrs.field(validator=lambda _, __, problem: check_problem(problem))
    target: float | None = attrs.field(default=None, validator=number(optional=True))
    size: float | None = attrs.field(default=None, validator=number(optional=True))


def _cases(problems: Mapping[str, Any] | Iterable[Case]) -> tuple[Case, ...]:
    if isinstance(problems, Mapping):
        problems = [Case(name, problem) for name, problem in problems.items()]
    cases = tuple(problems) if isinstance(problems, Iterable) else (problems,)
    if not all(isinstance(case, Case) for case in cases):
        raise TypeError(
            "problems must be a dict of name: problem, or a list of Case(name, problem)"
        )
    _check_distinct("problems", [case.name for case in cases])
    return cases


def _algorithms(
    given: Mapping[str, Algorithm | None] | Iterable[str],
) -> dict[str, Algorithm | None]:
    if not isinstance(given, Mapping):
        names = [given] if isinstance(given, str | Algorithm) else list(given)
        for name in names:
            if not isinstance(name, str):
                raise TypeError("algorithms must be a dict of name: algorithm, or preset names")
            if name not in PRESETS:
                raise ValueError(f"no algorithm is called {name!r}; there are {', '.join(PRESETS)}")
        _check_distinct("algorithms", names)
        given = {name: PRESETS[name]() for name in map(str, names)}
    _check_distinct("algorithms", [str(name) for name in given])
    for algorithm in given.values():
        if algorithm is not None:
            check_methods("algorithm", algorithm, "begin", "propose", "learn")
    return {str(name): algorithm for name, algorithm in given.items()}


def _seeds(seeds: int | Iterable[int]) -> tuple[int, ...]:
    if not isinstance(seeds, Iterable):
        check_whole("seeds", seeds)
        check_run_count(seeds)
        return tuple(range(1, seeds + 1))
    listed = list(islice(seeds, MOST_RUNS + 1))
    check_run_count(len(listed))
    for seed in listed:
        check_whole("a seed", seed, 0)
    _check_distinct("seeds", listed)
    return tuple(map(int, listed))


def _check_distinct(what: str, items: list[Any]) -> None:
    if not items:
        raise ValueError(f"a study needs one or more {what}")
    seen = set()
    for item in items:
        if item in seen:
            raise ValueError(f"{item!r} is among the {what} twice")
        seen.add(item)


def check_run_count(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValueError(f"a study holds at most {MOST_RUNS:,} runs")


class Trial(NamedTuple):
    """One run of a study; `key` is the fingerprint of all that decides its outcome."""

    key: str
    case: int
    algorithm: str
    seed: int
    settings: str  # made by the caller, as a worker cannot tell which code is the user's


@attrs.frozen(eq=False)
class Study:
    """Every algorithm on every problem with every seed, under one budget.

    An algorithm of None is the problem's default. A number of `seeds` means 1, 2, ...
    Each of `traces` is a function of the `Run`, whose answer is kept for every generation.
    """

    problems: tuple[Case, ...] = attrs.field(converter=_cases)
    algorithms: dict[str, Algorithm | None] = attrs.field(converter=_algorithms)
    seeds: tuple[int, ...] = attrs.field(default=10, converter=_seeds)
    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    traces: Mapping[str, Callable[[Run], Any]] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        self._limits()
        check_run_count(len(self.problems) * len(self.algorithms) * len(self.seeds))

    def run(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Results:
        """Do the runs that `folder` lacks, saving each as it ends, and return all of them.

        Runs go to `executor` if there is one, else to `workers` processes, one a core by default.
        """
        store: Store = MemoryStore() if folder is None else _writable_store(Path(folder))
        trials = self._trials()
        entries = [self._entry(trial) for trial in trials]
        if folder is not None:
            write_index(Path(folder), entries)
        missing = [trial for trial in trials if trial.key not in store]
        if workers is not None:
            check_whole("workers", workers)
        if executor is None:
            workers = min(workers or thread_count(), len(missing))
            workers = workers if workers > 1 else None
        with (
            progress_bar("study", len(trials), progress) as update,
            Workers(self._record, executor, workers) as pool,
        ):
            update(done := len(trials) - len(missing))
            for index, record in pool.map(missing):
                store.save(missing[index].key, record)
                update(done := done + 1)
        return Results.of(entries, store)

    def saved(self, folder: str | os.PathLike[str]) -> Results:
        """The seeds whose runs are all in `folder`, so a balanced design, with no new work."""
        store = FolderStore(Path(folder) / "runs")
        trials = self._trials()
        unfinished = {trial.seed for trial in trials if trial.key not in store}
        complete = [trial for trial in trials if trial.seed not in unfinished]
        return Results.of(map(self._entry, complete), store)

    def rerun(self, row: Mapping[str, Any]) -> Result:
        """Repeat the run of one row, which may have been read back from the CSV."""
        for trial in self._trials():
            if trial.key == row["run"]:
                return self._optimize(trial, [])
        raise ValueError("that row was made under other settings, or by another version of edakit")

    def _limits(self) -> dict[str, Any]:
        """Those that are set, checked."""
        limits = attrs.asdict(Limits(self.evaluations, self.generations, self.seconds, None))
        return {name: _plain(limit) for name, limit in limits.items() if limit is not None}

    def _trials(self) -> list[Trial]:
        """Seed by seed, so that a study stopped early is balanced."""
        common = fingerprint([__version__, self._limits(), dict(self.traces)])
        cases = _identities({case.name: [case.problem, _target(case)] for case in self.problems})
        algorithms = _identities(self.algorithms)
        settings = {name: self._settings(name) for name in self.algorithms}
        return [
            Trial(f"{fingerprint([common, case, each])}-{seed}", index, name, seed, settings[name])
            for seed in self.seeds
            for index, case in enumerate(cases.values())
            for name, each in algorithms.items()
        ]

    def _settings(self, algorithm: str) -> str:
        settings = {"algorithm": describe(self.algorithms[algorithm]), **self._limits()}
        return json.dumps(settings, ensure_ascii=False)

    def _optimize(self, trial: Trial, callbacks: list[Callable[[Run], None]]) -> Result:
        case = self.problems[trial.case]
        # On copies, so that no run inherits another's state, or its warm caches and their speed.
        problem, algorithm = copy.deepcopy((case.problem, self.algorithms[trial.algorithm]))
        return optimize(
            problem,
            algorithm,
            **self._limits(),
            target=case.target,
            seed=trial.seed,
            threads=1,
            callbacks=callbacks,
            progress=False,
        )

    def _record(self, trial: Trial) -> Record:
        traced: dict[str, list[Any]] = {name: [] for name in self.traces}

        def observe(run: Run) -> None:
            for name, trace in self.traces.items():
                traced[name].append(answer := np.array(trace(run)))
                if answer.dtype.hasobject or answer.shape != traced[name][0].shape:
                    raise TypeError(f"the trace {name!r} must give numbers, always in one shape")

        began = time.thread_time()
        result = self._optimize(trial, [observe] if self.traces else [])
        cpu_seconds = time.thread_time() - began
        case = self.problems[trial.case]
        row = {
            "seed": trial.seed,
            "direction": case.problem.direction,
            "target": _target(case),
            "success": None if case.target is None else result.stop_reason == "target",
            **{name: _plain(getattr(result, name)) for name in _OUTCOMES},
            "cpu_seconds": cpu_seconds,
            "settings": trial.settings,
            "version": __version__,
            "run": trial.key,
        }
        arrays = {f"history/{name}": np.asarray(array) for name, array in result.history.items()}
        arrays |= {f"trace/{name}": np.array(values) for name, values in traced.items()}
        return Record(row, arrays)

    def _entry(self, trial: Trial) -> Entry:
        case = self.problems[trial.case]
        size = len(case.problem.space) if case.size is None else _plain(case.size)
        return Entry(trial.key, case.name, size, trial.algorithm)


_OUTCOMES = (
    *("value", "feasible", "violation", "evaluations", "failures", "generations"),
    *("stop_reason", "seconds"),
)


def _identities(things: Mapping[str, Any]) -> dict[str, str]:
    """Two that look alike may differ in what no fingerprint sees, so their names count too."""
    prints = {name: fingerprint(thing) for name, thing in things.items()}
    counts = Counter(prints.values())
    return {
        name: each if counts[each] == 1 else fingerprint([each, name])
        for name, each in prints.items()
    }


def _target(case: Case) -> float | None:
    return None if case.target is None else float(case.target)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _writable_store(folder: Path) -> FolderStore:
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    check_writable(folder / "runs" / "run.npz")
    return FolderStore(folder / "runs")
