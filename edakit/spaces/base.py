"""What every kind of space offers to a run."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Solutions, Words


class Space(ABC):
    """The set of solutions that a search chooses from. Subclass it to add a kind of space.

    Algorithms handle a solution as a row of numbers, called its code. The space decodes that row
    into what the user's function takes.
    """

    @abstractmethod
    def __len__(self) -> int:
        """The number of variables, and so of numbers in a code."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} space of {len(self)} variables>"

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]:
        """The type of a code's numbers."""

    @property
    @abstractmethod
    def size(self) -> float:
        """The number of solutions; infinite where no run could count them."""

    @property
    def free(self) -> int:
        """The number of variables that can vary."""
        return len(self)

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        """Codes drawn evenly from the whole space."""

    @abstractmethod
    def check(self, solutions: Any, source: str) -> Solutions:
        """Codes in the layout that kernels expect, or an error that blames `source`."""

    @abstractmethod
    def encode(self, solutions: Iterable[Any]) -> Solutions:
        """The codes of solutions as users write them."""

    @abstractmethod
    def decode(self, solution: Solutions) -> Any:
        """One solution as the user's function gets it, in a copy of its own."""

    @abstractmethod
    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        """Solutions as a vectorised function gets them, in a copy of their own."""

    @abstractmethod
    def keys(self, solutions: Solutions) -> Words:
        """A hash of two words for each solution, by which the cache knows it."""

    def _rows(self, solutions: Any, source: str, contents: str) -> NDArray[Any]:
        """For `check`: an array of numbers, with a column for each variable."""
        array = np.asarray(solutions)
        if array.ndim != 2 or array.shape[1] != len(self) or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{source} must give a 2-D array of {contents} with {len(self)} columns, "
                f"not {type(solutions).__name__} of shape {array.shape}"
            )
        return array

    def neighbours(self, solutions: Solutions, rng: np.random.Generator) -> Solutions:
        """Each solution after one small random change."""
        return self.random(len(solutions), rng)

    def numbered(self, number: int) -> Solutions:
        """Of a space of finite `size`, the solution that comes at this place, from 0."""
        raise NotImplementedError

    def widen(self, solutions: Solutions) -> NDArray[Any]:
        """A copy of codes, in a type that the user's arithmetic will not overflow."""
        return solutions.astype(np.float64 if self.dtype.kind == "f" else np.int64)

    def prior(self, given: Any = None) -> Any:
        """What a model starts from and spreads to: a problem's own prior, checked, if given."""
        return given

    def model_bytes(self) -> int:
        """Roughly what a model of independent variables needs, with its working copies."""
        return 64 * len(self)


class KeyedSpace(Space):
    """A space that *random keys* can code: numbers from 0 to 1, any of which give a solution.

    That is how a `Mixed` space holds it, and how `OnRandomKeys` searches it.
    """

    @property
    def key_count(self) -> int:
        """The number of random keys of a solution."""
        return len(self)

    @abstractmethod
    def from_random_keys(self, numbers: Floats) -> Solutions:
        """The codes of one row of keys, or of several."""

    @abstractmethod
    def to_random_keys(self, solutions: Solutions) -> Floats:
        """Keys that give these codes."""


def combinations(sizes: NDArray[Any]) -> float:
    """Of variables with so many values each; infinite past what a float can count."""
    return math.inf if np.log2(sizes).sum() > 52 else float(sizes.prod())
