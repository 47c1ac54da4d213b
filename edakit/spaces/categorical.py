"""What is searched: variables that each take one of a finite set of labels."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Number
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Floats, Integers, Solutions
from edakit.checks import check_whole

MOST_VARIABLES = 30_000_000
MOST_LABELS = 32_767
MOST_CELLS = 4_000_000_000


@attrs.frozen(eq=False, repr=False, slots=False)
class Space:
    """Algorithms see a solution as a vector of label indexes; users see it decoded."""

    sizes: Integers
    given_names: tuple[str, ...] | None = None
    given_labels: tuple[tuple[Any, ...], ...] | None = None

    def __len__(self) -> int:
        return len(self.sizes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} space of {len(self)} variables>"

    @property
    def names(self) -> Sequence[str] | range:
        """The variables' names, or their positions where they have none."""
        return self.given_names or range(len(self))

    def labels(self, variable: int) -> Sequence[Any]:
        return self.given_labels[variable] if self.given_labels else range(self.sizes[variable])

    def index(self, name: str | int) -> int:
        """The position of the variable with this name or position."""
        if isinstance(name, str) and self.given_names and name in self.given_names:
            return self.given_names.index(name)
        if not isinstance(name, str) and 0 <= name < len(self):
            return name
        raise KeyError(f"there is no variable {name!r}")

    @cached_property
    def dtype(self) -> np.dtype[np.signedinteger[Any]]:
        # Signed, so that -x and 2 * x - 1 mean what they say.
        return np.dtype(np.int8 if self.sizes.max() <= 127 else np.int16)

    @cached_property
    def size(self) -> float:
        """The number of solutions; infinite where no run could count them."""
        return math.inf if np.log2(self.sizes).sum() > 52 else float(self.sizes.prod())

    @cached_property
    def free(self) -> int:
        """The number of variables that have more than one label."""
        return int((self.sizes > 1).sum())

    def uniform(self) -> Floats:
        """Equal probabilities, as variables x labels, with 0 past a variable's last label."""
        sizes = self.sizes[:, None]
        return np.where(np.arange(self.sizes.max()) < sizes, 1 / sizes, 0.0)

    def random(self, count: int, rng: np.random.Generator) -> Solutions:
        return rng.integers(self.sizes, size=(count, len(self))).astype(self.dtype)

    def decode(self, solution: Solutions) -> Any:
        """A dict from name to label where labels were given, else a vector of integers."""
        if self.given_labels is None:
            return np.array(solution, dtype=np.int64)
        chosen = zip(self.names, self.given_labels, solution.tolist(), strict=True)
        return {name: labels[code] for name, labels, code in chosen}

    def decode_batch(self, solutions: Solutions) -> NDArray[Any]:
        """A record array with a field a variable where labels were given, else a 2-D array."""
        if self.given_labels is None:
            return solutions.astype(np.int64)
        fields = [(str(name), column.dtype) for name, column in self._columns.items()]
        batch = np.empty(len(solutions), dtype=fields)
        for (name, column), codes in zip(self._columns.items(), solutions.T, strict=True):
            batch[name] = column[codes]
        return batch

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return {str(name): _column(self.labels(at)) for at, name in enumerate(self.names)}

    def encode(self, solutions: Iterable[Any]) -> Solutions:
        """Label indexes of solutions given as dicts, or as sequences of labels."""
        return np.array([self._codes(one) for one in solutions], self.dtype).reshape(-1, len(self))

    def _codes(self, solution: Any) -> list[int]:
        if isinstance(solution, Mapping):
            if odd := set(solution) ^ set(self.names):
                raise ValueError(f"a solution has a missing or unknown variable: {odd.pop()!r}")
            solution = [solution[name] for name in self.names]
        if not hasattr(solution, "__len__") or len(solution) != len(self):
            raise ValueError(
                f"expected a list of solutions of {len(self)} values each, but one is {solution!r}"
            )
        for variable, label in enumerate(solution):
            if label not in self.labels(variable):
                raise ValueError(f"variable {self.names[variable]!r} has no label {label!r}")
        return [self.labels(variable).index(label) for variable, label in enumerate(solution)]

    def check_room(self, population: int) -> None:
        """Refuse a search whose arrays would fill the memory, before they are made."""
        if len(self) * max(population, 32 * int(self.sizes.max())) > MOST_CELLS:
            raise ValueError(
                f"a population of {population:,} on {len(self):,} variables of up to "
                f"{self.sizes.max():,} labels needs more than the limit of {MOST_CELLS / 1e9:g} GB"
            )

    def check(self, solutions: Any, source: str) -> Solutions:
        """`solutions` in the layout that kernels expect. They do not check their indexes."""
        array = np.asarray(solutions)
        if array.ndim != 2 or array.shape[1] != len(self) or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{source} must give a 2-D array of label indexes with {len(self)} columns, "
                f"not {type(solutions).__name__} of shape {array.shape}"
            )
        codes = np.ascontiguousarray(array, dtype=self.dtype)
        # Read as unsigned, a negative index is too large as well.
        unsigned = codes.view(f"u{codes.itemsize}")
        in_range = unsigned.max(initial=0) < self._least_size or (unsigned < self.sizes).all()
        if not in_range or (codes is not array and (codes != array).any()):
            raise ValueError(f"{source} gave a value that is not the index of a label")
        return codes

    @cached_property
    def _least_size(self) -> int:
        return int(self.sizes.min())


class Binary(Space):
    """Bit vectors: `Binary(100)`, or `Binary(["age", "height"])` to name the bits."""

    def __init__(self, variables: int | Iterable[str]) -> None:
        if isinstance(variables, Iterable) and not isinstance(variables, str):
            names = _names(variables)
            super().__init__(_sizes(2, len(names)), names)
        else:
            super().__init__(_sizes(2, variables))


class Categorical(Space):
    """`Categorical({"solver": ["cg", "lu"], "depth": range(1, 9)})`, or sizes: `[3, 3, 5]`."""

    def __init__(self, variables: Mapping[str, Iterable[Any]] | Iterable[int]) -> None:
        if isinstance(variables, Mapping):
            labels = tuple(_labels(name, given) for name, given in variables.items())
            sizes = _sizes([len(own) for own in labels], len(labels))
            super().__init__(sizes, _names(variables), labels)
        elif isinstance(variables, Iterable):
            counts = list(variables)
            for count in counts:
                check_whole("a variable's number of labels", count)
            super().__init__(_sizes(counts, len(counts)))
        else:
            raise TypeError("Categorical takes a dict from name to labels, or a list of sizes")


def _sizes(sizes: int | list[int], count: Any) -> Integers:
    check_whole("the number of variables", count)
    if count > MOST_VARIABLES:
        raise ValueError(f"{count:,} variables are more than the limit of {MOST_VARIABLES:,}")
    if np.max(sizes) > MOST_LABELS:
        raise ValueError(f"a variable has more than the limit of {MOST_LABELS:,} labels")
    return np.full(count, sizes, dtype=np.int64)


def _names(given: Iterable[Any]) -> tuple[str, ...]:
    names = tuple(given)
    for name, count in Counter(names).items():
        if not isinstance(name, str) or not name:
            raise TypeError(f"a variable's name must be text, not {name!r}")
        if count > 1:
            raise ValueError(f"the variable name {name!r} is used {count} times")
    return names


def _labels(name: str, given: Any) -> tuple[Any, ...]:
    # A set's order changes from process to process, and a seed would not repeat.
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise TypeError(f"the labels of {name!r} must be a list, not {given!r}")
    labels = tuple(label for label, _ in zip(given, range(MOST_LABELS + 1), strict=False))
    if not labels:
        raise ValueError(f"variable {name!r} has no labels")
    return labels


def _column(labels: Sequence[Any]) -> NDArray[Any]:
    """Numbers of one type as numbers, so that arithmetic is vectorised; the rest as they are."""
    if isinstance(labels[0], Number) and len(set(map(type, labels))) == 1:
        return np.array(labels)
    return np.fromiter(labels, dtype=object)
