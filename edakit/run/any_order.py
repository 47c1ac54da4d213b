"""The steps of a run whose evaluations go out one by one, and come back in any order."""

from typing import Any

import numpy as np

from edakit.arrays import Floats, Integers, Solutions
from edakit.population import Proposal
from edakit.run.batch import Batch, fill, summarise
from edakit.run.queue import QueuedBatch
from edakit.run.run import Run

MAX_IDLE_PROPOSALS = 50  # while others are out, whose values may well bring something new


def hand_out(run: Run, most: int) -> tuple[QueuedBatch, Integers] | None:
    """Rows to evaluate, whatever else is out; None if there is nothing new for now."""
    queue, idle = run.state.queue, 0
    run.between_steps = False
    while not (rows := queue.hand_out(most)) and idle < MAX_IDLE_PROPOSALS and _may_go_on(run):
        enqueue(run)
        idle += bool(queue.batches)
    run.between_steps = True
    return rows


def enqueue(run: Run, **saved: Any) -> None:
    batch = run.next_batch(**saved)
    if run.journal:
        run.journal.note("enqueue", **batch.as_proposed)
    run.state.queue.add(batch, run.context)
    _learn_from_queue(run)


def receive(
    run: Run, queued: QueuedBatch, rows: Integers, values: Floats, violations: Floats
) -> None:
    """Note the outcomes of rows that were handed out, and learn from any batch that they end."""
    run.between_steps = False
    if run.journal:
        place = np.int64(run.state.queue.batches.index(queued))
        run.journal.note("receive", batch=place, rows=rows, values=values, violations=violations)
    _take_in(run, queued, rows, values, violations)


def add(run: Run, solutions: Solutions, values: Floats, violations: Floats) -> None:
    """Take in the outcomes of solutions that the run did not hand out."""
    run.between_steps = False
    if run.journal:
        run.journal.note("add", solutions=solutions, values=values, violations=violations)
    batch = Batch.of(Proposal(solutions), run.context, is_initial=True)
    queued = run.state.queue.add(batch, run.context)
    batch.new[:] = True  # the cache may know a solution, yet this is another evaluation
    _take_in(run, queued, np.arange(len(solutions)), values, violations)


def _take_in(
    run: Run, queued: QueuedBatch, rows: Integers, values: Floats, violations: Floats
) -> None:
    batch = queued.batch
    run.state.failures += fill(batch.outcomes, batch.waiting, rows, values, violations)
    run.context.evaluations += len(rows)
    run.update_best(batch.part(rows), len(rows))
    run.state.queue.share(queued, rows, run.context)
    _learn_from_queue(run)
    run.between_steps = True


def _may_go_on(run: Run) -> bool:
    """The last race under noise has the rest of the budget to itself."""
    noise = run.state.noise
    if noise.race is not None and not noise.is_out:
        return True
    is_ending = noise.race is not None and noise.race.is_last
    if run.context.noisy and run.room <= noise.reserve(run.context):
        must_wait = run.state.queue.batches and (noise.is_out or noise.leaders is None)
        is_ending = is_ending or bool(must_wait) or run.room <= 0
    return not is_ending and not run.reason_not_to_propose


def _learn_from_queue(run: Run) -> None:
    while batch := run.state.queue.pop_complete():
        run.state.mean = summarise(batch.outcomes, run.sign)[1]
        run.learn(batch)
