"""What a study consists of, and how it is run and resumed."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from edakit import Algorithm, Result, Run, __version__, optimize
from edakit.checks import check_whole, one_of
from edakit.parallel import Workers, thread_count
from edakit.progress import progress_bar
from edakit.run.limits import Limits
from edakit.storage.files import check_writable
from edakit.storage.identity import describe, fingerprint
from edakit.study.arguments import Case, as_algorithms, as_cases, as_seeds, check_run_count
from edakit.study.index import Entry, write_index
from edakit.study.isolation import Noise
from edakit.study.results import Results
from edakit.study.store import FolderStore, MemoryStore, Record, Store


class Trial(NamedTuple):
    """One run of a study; `setup` is the fingerprint of all that decides it, but its seed."""

    setup: str
    case: int
    algorithm: str
    seed: int
    settings: str  # made by the caller, as a worker cannot tell which code is the user's

    @property
    def key(self) -> str:
        return f"{self.setup}-{self.seed}"


@attrs.frozen(eq=False)
class Study:
    """Every algorithm on every problem with every seed, under one budget.

    An algorithm of None is the problem's default. A number of `seeds` means 1, 2, ...
    Each of `traces` is a function of the `Run`, whose answer is kept for every generation.
    """

    problems: tuple[Case, ...] = attrs.field(converter=as_cases)
    algorithms: dict[str, Algorithm | None] = attrs.field(converter=as_algorithms)
    seeds: tuple[int, ...] = attrs.field(default=10, converter=as_seeds)
    evaluations: int | None = None
    generations: int | None = None
    seconds: float | None = None
    traces: Mapping[str, Callable[[Run], Any]] = attrs.field(factory=dict)
    errors: str = attrs.field(default="raise", validator=one_of("raise", "count"))
    # What the runs changed, such as a count of calls, is no change of settings.
    _before_running: dict[str, str] = attrs.field(factory=dict, init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.traces, Mapping) or not all(map(callable, self.traces.values())):
            raise TypeError("traces must be a dict of name: function")
        self._options()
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
            self._keeping_keys(trials) if missing and not workers else nullcontext(),
            progress_bar("study", len(trials), progress) as update,
            Workers(partial(self._record, self._noise(missing)), executor, workers) as pool,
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

    def rerun(self, row: Any) -> Result:
        """Repeat the run of one row, which may have been read back from the CSV or a frame."""
        key = row["run"] if isinstance(row, Mapping) else row.run
        trials = self._trials()
        for trial in trials:
            if trial.key == key:
                with self._keeping_keys(trials):
                    return self._optimize(self._noise([trial]), trial, [])
        raise ValueError("that row was made under other settings, or by another version of edakit")

    def _options(self) -> dict[str, Any]:
        """Those that are set, checked."""
        limits = attrs.asdict(Limits(self.evaluations, self.generations, self.seconds, None))
        options = {name: _plain(limit) for name, limit in limits.items() if limit is not None}
        return options if self.errors == "raise" else options | {"errors": self.errors}

    def _trials(self) -> list[Trial]:
        """Seed by seed, so that a study stopped early is balanced."""
        common = fingerprint([__version__, self._options(), dict(self.traces)])
        cases = _identities({case.name: [case.problem, _target(case)] for case in self.problems})
        algorithms = _identities(self.algorithms)
        settings = {name: self._settings(name) for name in self.algorithms}
        keys = {
            (index, name): fingerprint([common, case, algorithm])
            for index, case in enumerate(cases.values())
            for name, algorithm in algorithms.items()
        }
        return [
            Trial(self._before_running.get(key, key), index, name, seed, settings[name])
            for seed in self.seeds
            for (index, name), key in keys.items()
        ]

    @contextmanager
    def _keeping_keys(self, trials: list[Trial]) -> Iterator[None]:
        try:
            yield
        finally:
            for before, after in zip(trials, self._trials(), strict=True):
                if after.setup != before.setup:
                    self._before_running[after.setup] = before.setup

    def _settings(self, algorithm: str) -> str:
        settings = {"algorithm": describe(self.algorithms[algorithm]), **self._options()}
        return json.dumps(settings, ensure_ascii=False)

    def _noise(self, trials: list[Trial]) -> Noise:
        things = {}
        for trial in trials:
            case = self.problems[trial.case]
            things[f"the problem {case.name!r}"] = case.problem
            things[f"the algorithm {trial.algorithm!r}"] = self.algorithms[trial.algorithm]
        return Noise.of(things)

    def _optimize(
        self, noise: Noise, trial: Trial, callbacks: list[Callable[[Run], None]]
    ) -> Result:
        case = self.problems[trial.case]
        with noise.repeatable(trial.seed):
            # On copies, so that no run inherits another's state, or its warm caches and speed.
            problem, algorithm = deepcopy((case.problem, self.algorithms[trial.algorithm]))
            try:
                return optimize(
                    problem,
                    algorithm,
                    **self._options(),
                    target=case.target,
                    seed=trial.seed,
                    threads=1,
                    callbacks=callbacks,
                    progress=False,
                )
            except Exception as error:
                error.add_note(f"The run: {trial.algorithm!r} on {case.name!r}, seed {trial.seed}")
                raise

    def _record(self, noise: Noise, trial: Trial) -> Record:
        traced: dict[str, list[Any]] = {name: [] for name in self.traces}

        def observe(run: Run) -> None:
            for name, trace in self.traces.items():
                traced[name].append(answer := np.array(trace(run)))
                if answer.dtype.hasobject or answer.shape != traced[name][0].shape:
                    raise TypeError(f"the trace {name!r} must give numbers, always in one shape")

        began = time.thread_time()
        result = self._optimize(noise, trial, [observe] if self.traces else [])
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
