"""Evidence beyond the range of the data that a network was fitted to."""

import math
import warnings
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, Self

import attrs
import numpy as np

from edakit.arrays import Flags, Floats
from problems.bayesnet.data.table import Table
from problems.bayesnet.inference.answers import AnswerWarning, Estimate
from problems.bayesnet.inference.shapes import Points
from problems.bayesnet.network.distributions import NOT_APPLICABLE, Measurement
from problems.bayesnet.network.model import NetworkModel
from problems.sheets import counted

MAX_NAMED = 12
POINTS = 1000  # that stand for a distribution which is moved


@attrs.frozen(eq=False)
class DataRanges:
    """The lowest and the highest value of each variable. Those of a category are infinite."""

    names: tuple[str, ...]
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, network: NetworkModel) -> Self:
        ends = np.tile([-math.inf, math.inf], (len(network.names), 1))
        for variable, own in enumerate(network.distributions):
            if isinstance(own, Measurement):
                seen = [*own.data_range, *set(own.specials) - {NOT_APPLICABLE}]
                ends[variable] = min(seen), max(seen)
        return cls(network.names, *ends.T)

    def are_outside(self, cells: Floats | float, variables: Any = slice(None)) -> Flags:
        is_beyond = (cells < self.lows[variables]) | (cells > self.highs[variables])
        return np.asarray(is_beyond & (cells != NOT_APPLICABLE))

    def at_edge(self, cells: Floats | float, variables: Any = slice(None)) -> Floats:
        within = np.clip(cells, self.lows[variables], self.highs[variables])
        return np.where(self.are_outside(cells, variables), within, cells)

    def beyond(self, known: Mapping[int, float]) -> dict[str, tuple[float, float]]:
        """The ranges that some evidence lies outside."""
        flags = self.are_outside(np.array(list(known.values())), list(known))
        return self._named(compress(known, flags))

    def _named(self, variables: Iterable[int]) -> dict[str, tuple[float, float]]:
        return {self.names[at]: (float(self.lows[at]), float(self.highs[at])) for at in variables}

    def in_table(self, table: Table, target: int | None) -> Flags:
        """Rows x measurements: the cells that are outside. A target's own cells are not used."""
        if table.values is None:
            return np.zeros((len(table.codes), 0), np.bool_)
        return np.asarray(
            self.are_outside(table.values, table.measured) & (table.measured != target)
        )

    def warn(self, table: Table, target: int | None = None) -> None:
        is_outside = self.in_table(table, target)
        if rows := int(is_outside.any(axis=1).sum()):
            columns = ranges_text(self._named(table.measured[is_outside.any(axis=0)].tolist()))
            text = f"extrapolated for {counted(rows, 'row')} outside the data, which had {columns}"
            warnings.warn(text, AnswerWarning, stacklevel=3)


def warn_outside(ranges: Mapping[str, tuple[float, float]], stacklevel: int = 3) -> None:
    if ranges:
        text = f"extrapolated outside the data, which had {ranges_text(ranges)}"
        warnings.warn(text, AnswerWarning, stacklevel=stacklevel)


def ranges_text(ranges: Mapping[str, tuple[float, float]]) -> str:
    texts = [f"{name} from {low:.6g} to {high:.6g}" for name, (low, high) in ranges.items()]
    if len(texts) > MAX_NAMED:
        texts[MAX_NAMED:] = [f"{len(texts) - MAX_NAMED:,} more"]
    return ", ".join(texts)


def no_surer_than(edge: Estimate, answer: Estimate, own: Measurement) -> Estimate:
    """Outside the data, a bound or a spike can take all of the probability. The answer then keeps
    its mean, and has the spread of the answer at the data's edge."""
    if not answer.sd < edge.sd * (1 - 1e-6):
        return answer
    values = edge.quantile((np.arange(POINTS) + 0.5) / POINTS) + (answer.mean - edge.mean)
    shape = Points(np.ones(POINTS), values.clip(own.floor, own.ceiling), (own.floor, own.ceiling))
    return attrs.evolve(answer, sd=edge.sd, shape=shape)
