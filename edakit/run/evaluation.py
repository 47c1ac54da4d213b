"""Getting a generation's values: in chunks sized by their cost, from whoever is free."""

import math
from collections.abc import Callable, Iterator

from edakit.arrays import Integers, Solutions
from edakit.parallel import Workers
from edakit.run.objective import Fault, Objective, Outcome
from edakit.run.result import ObjectiveError
from edakit.run.run import Run

# Long enough to hide a round trip to a worker. A batch objective is split only when it is slow.
CHUNK_SECONDS = 0.25
BATCH_SECONDS = 1.0


class Evaluator:
    def __init__(
        self, run: Run, objective: Objective, workers: Workers[Solutions, Outcome]
    ) -> None:
        self.run = run
        self.workers = workers
        self.chunk_seconds = BATCH_SECONDS if objective.takes_batches else CHUNK_SECONDS
        self.affordable = math.inf if objective.takes_batches else 1.0
        self.faults: dict[int, Fault] = {}

    def evaluate(self, rows: Integers, after_chunk: Callable[[], None]) -> None:
        """Record values for these open rows; for some only, if time runs out or they are slow."""
        chunks: list[Integers] = []
        for index, outcome in self.workers.map(self._chunks(rows, chunks)):
            done = len(outcome.values)
            if done:
                self.run.record(chunks[index][:done], outcome.values, outcome.violations)
                self.affordable = self.chunk_seconds * done / max(outcome.seconds, 1e-9)
            if outcome.fault:
                self.faults[int(chunks[index][done])] = outcome.fault
            after_chunk()
        if self.faults:
            self._raise(min(self.faults))

    def _chunks(self, rows: Integers, sent: list[Integers]) -> Iterator[Solutions]:
        """In rounds of one equal chunk a worker, so that the workers finish together."""
        width, left_in_round = self.workers.width, 0
        while len(rows) and not self.faults and not (sent and self.run.context.expired()):
            if not left_in_round:
                most = max(1, int(min(self.affordable, len(rows))))
                left_in_round = width
                parts = width * math.ceil(len(rows) / (width * most))
            size = math.ceil(len(rows) / parts)
            sent.append(rows[:size])
            rows, parts, left_in_round = rows[size:], parts - 1, left_in_round - 1
            yield self.run.batch.solutions[sent[-1]]

    def _raise(self, row: int) -> None:
        fault = self.faults[row]
        if isinstance(fault.error, KeyboardInterrupt):
            raise fault.error
        solution = self.run.decode(self.run.batch.solutions[row])
        error = ObjectiveError(f"the objective raised {fault.summary}, on {solution!r}")
        error.solution = solution
        if fault.error is None:
            error.add_note(fault.trace)
        raise error from fault.error
