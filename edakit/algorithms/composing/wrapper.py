"""What the algorithms that run one other algorithm have in common."""

from typing import Self

import attrs

from edakit.algorithms.base import Algorithm, as_a_part
from edakit.run.strategy import State
from edakit.spaces import Space


@attrs.frozen
class Wrapper(Algorithm[State]):
    algorithm: Algorithm = attrs.field(validator=as_a_part)

    @property
    def cache(self) -> int:  # type: ignore[override]
        return self.algorithm.cache

    @property
    def is_sequential(self) -> bool:
        return self.algorithm.is_sequential

    def suited_to(self, space: Space, noisy: bool) -> Self:
        return attrs.evolve(self, algorithm=self.algorithm.suited_to(space, noisy))
