"""Several batches out at once, whose rows are handed out singly and come back in any order."""

import attrs
import numpy as np

from edakit.arrays import Integers, Words
from edakit.context import Context
from edakit.population import widened
from edakit.run.batch import Batch
from edakit.storage import stored


@stored("queue.batch")
@attrs.define(eq=False)
class QueuedBatch:
    batch: Batch
    trials: Integers
    """The number under which each row was handed out, or 0."""
    keys: Words | None
    """With a cache, a row that repeats one that is still out waits for that one's outcome."""

    @property
    def unsent(self) -> Integers:
        return np.flatnonzero(self.batch.waiting & (self.trials == 0))

    @property
    def is_complete(self) -> bool:
        return not np.isnan(self.batch.outcomes[:, 1]).any()


@stored("queue")
@attrs.define
class Queue:
    batches: list[QueuedBatch] = attrs.Factory(list)
    trials: int = 0

    def add(self, batch: Batch, context: Context) -> QueuedBatch:
        keys = None
        if context.cache is not None and batch.entries is not None:
            keys = context.space.keys(batch.solutions)
            batch.align_with(context.cache)
            context.cache.outcomes[batch.entries[batch.new]] = np.nan
            batch.outcomes[:] = context.cache.outcomes[batch.entries]
        self.batches.append(QueuedBatch(batch, np.zeros(len(batch.solutions), np.int64), keys))
        return self.batches[-1]

    def hand_out(self, most: int) -> tuple[QueuedBatch, Integers] | None:
        """Rows of the oldest batch that has any left."""
        for queued in self.batches:
            if len(rows := queued.unsent[:most]):
                queued.trials[rows] = self.trials + 1 + np.arange(len(rows))
                self.trials += len(rows)
                return queued, rows
        return None

    def out(self) -> dict[int, tuple[QueuedBatch, int]]:
        """The trials that await a value, by their numbers."""
        return {
            int(queued.trials[row]): (queued, row)
            for queued in self.batches
            for row in np.flatnonzero(queued.batch.waiting & (queued.trials > 0)).tolist()
        }

    @property
    def waiting(self) -> int:
        return sum(int(queued.batch.waiting.sum()) for queued in self.batches)

    def recall(self) -> None:
        """Whatever is out will not come back, so is handed out again."""
        for queued in self.batches:
            queued.trials[queued.batch.waiting] = 0

    def share(self, source: QueuedBatch, rows: Integers, context: Context) -> None:
        """Give these rows' outcomes to the cache, and to the rows that repeat them."""
        if source.keys is None:
            return
        keys = source.keys[rows]
        if context.cache is not None:
            source.batch.align_with(context.cache)
            entries, _ = context.cache.enter(keys)  # it may have moved or dropped them meanwhile
            context.cache.outcomes[entries] = source.batch.outcomes[rows]
        for queued in self.batches:
            batch = queued.batch
            twins = np.flatnonzero(~batch.new & np.isnan(batch.outcomes[:, 1]))
            if queued.keys is not None and len(twins):
                twin, row = (queued.keys[twins, None] == keys).all(axis=2).nonzero()
                batch.outcomes = widened(batch.outcomes, source.batch.outcomes.shape[1])
                outcomes = widened(source.batch.outcomes[rows[row]], batch.outcomes.shape[1])
                batch.outcomes[twins[twin]] = outcomes

    def pop_complete(self) -> Batch | None:
        done = next((queued for queued in self.batches if queued.is_complete), None)
        if done is None:
            return None
        self.batches.remove(done)
        return done.batch
