"""When a search that was given no limit has gone on for long enough."""

from bisect import bisect_right
from typing import NamedTuple

import attrs

from edakit.arrays import Solutions
from edakit.storage import stored

SECOND = 10**9  # of work, roughly
CALL_WORK = 20_000_000  # for one call of a kernel, since Ctrl-C has to wait for it
MIN_GENERATIONS = 10  # time for the full effort, and for one spread after it
LONG_WORK = 40 * SECOND  # from here on, a user is waiting
OVERDUE = 20  # times the least work; a dense real table would go on finding crumbs
# As shares of the score.
SMALL_GAIN = 1e-5
SMALL_GAIN_WHEN_LONG = 1e-4


class Improved(NamedTuple):
    """What one generation of local search gives."""

    solutions: Solutions
    best_score: float  # of the whole run
    work: int


@stored("order-search.progress", version_1="problems.bayesnet.ordering.progress:Progress")
@attrs.define
class Progress:
    """The work done so far; and the work and the score at each new best."""

    work: int = 0
    generations: int = 0
    works: list[int] = attrs.Factory(list)
    scores: list[float] = attrs.Factory(list)
    last_gain: float = 0.0

    def note(self, score: float, work: int) -> None:
        """End a generation."""
        self.work += work
        self.generations += 1
        self.last_gain = score - self.scores[-1] if self.scores else abs(score)
        if not self.scores or self.last_gain > 0:
            self.works.append(self.work)
            self.scores.append(score)

    def has_settled(self, min_work: int) -> bool:
        """The later half of the work gained next to nothing; or it is long and gains are small."""
        best = self.scores[-1]
        is_overdue = self.work >= OVERDUE * min_work and self.generations >= MIN_GENERATIONS
        if is_overdue or (self.work >= LONG_WORK and self.generations > 2):
            return self.last_gain <= SMALL_GAIN_WHEN_LONG * abs(best)
        if self.generations < MIN_GENERATIONS or self.work < min_work:
            return False
        halfway = self.scores[max(bisect_right(self.works, self.work // 2) - 1, 0)]
        return best - halfway <= SMALL_GAIN * abs(best)
