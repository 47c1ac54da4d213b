"""A mixed table as columns of numbers: a constant, then each variable's indicators and number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edakit.arrays import Flags, Floats, Integers
from edakit.dag.mixed.pairs import step_fits
from edakit.dag.mixed.parts import RAW, WARPED, Parts

MAX_INDICATORS = 40  # of one category; its rarer states share the last
MAX_COLUMNS = 12_000  # their products take 2.3 GB
MAX_SPIKE_CELLS = 2**25  # of the further products that spikes need, on each scale: 0.5 GB in all
BLOCK_CELLS = 2**22  # of the rows that are multiplied at a time

AS_PARENT, AS_STATE, AS_NUMBER = range(3)  # the last two are roles of a child
NO_NUMBER = -1


class Embedding(NamedTuple):
    """The data of a mixed scorer, beside the states that its counting part holds."""

    weights: Floats  # by row
    rows: float  # their sum
    first_column: Integers  # by variable
    indicators: Integers  # by variable: one for each state but the first
    number_of: Integers  # by variable: its index among the numbers
    numbers: Floats  # scales x numbers x rows
    is_warped: Flags  # by number: whether its two scales differ
    log_likelihoods: Floats  # scales x numbers, with no parents
    number_rows: Floats  # by number: the rows that are not at its spike
    tied_shares: Floats  # by number
    max_fits: Floats  # by number
    tail_weights: Floats  # variables x roles
    columns: int
    products: Floats  # sets of rows x scales x (columns x columns, flat): means over those rows
    row_set: Integers  # by variable: 0 for all rows, or the set that leaves out its spike
    step_fits: NDArray[np.float32]


def surplus_spikes(parts: Sequence[Parts]) -> list[int]:
    """The variables whose spikes there is no room for. The smallest spikes go first."""
    columns = 1 + sum(min(part.size - 1, MAX_INDICATORS) + bool(part.number) for part in parts)
    spiked = [variable for variable, part in enumerate(parts) if part.has_spike]
    spiked.sort(key=lambda variable: int(np.count_nonzero(parts[variable].codes)))
    return spiked[MAX_SPIKE_CELLS // columns**2 :]


def embed(parts: Sequence[Parts], weights: Floats) -> Embedding:
    numbers = [part.number for part in parts if part.number is not None]
    has_number = np.array([part.number is not None for part in parts])
    indicators = np.minimum([part.size - 1 for part in parts], MAX_INDICATORS)
    widths = indicators + has_number
    first_column, columns = 1 + np.cumsum(widths) - widths, 1 + int(widths.sum())
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"the measurements and the states of the categories come to {columns:,}, and the "
            f"limit is {MAX_COLUMNS:,}: leave columns out, or bin the measurements"
        )
    standard = np.empty((2, len(numbers), len(weights)))
    for index, number in enumerate(numbers):
        standard[:, index] = number.standard
    rows = float(weights.sum())
    has_spike = np.array([part.has_spike for part in parts])
    row_sets = [weights, *(weights * part.codes for part in parts if part.has_spike)]
    products = np.zeros((len(row_sets), 2, columns, columns))
    for sums, kept in zip(products, row_sets, strict=True):
        _add_products(parts, first_column, indicators, kept / kept.sum(), sums)
    return Embedding(
        weights=weights,
        rows=rows,
        first_column=first_column,
        indicators=indicators,
        number_of=np.where(has_number, np.cumsum(has_number) - 1, NO_NUMBER),
        numbers=standard,
        is_warped=(standard[RAW] != standard[WARPED]).any(axis=1),
        log_likelihoods=np.reshape([each.log_likelihoods for each in numbers], (-1, 2)).T.copy(),
        number_rows=np.array([number.rows for number in numbers], np.float64),
        tied_shares=np.array([number.tied_share for number in numbers], np.float64),
        max_fits=np.array([number.max_fit for number in numbers], np.float64),
        tail_weights=np.array([_tail_weights(part, weights / rows) for part in parts]),
        columns=columns,
        products=products.reshape(len(row_sets), 2, -1),
        row_set=np.cumsum(has_spike) * has_spike,
        step_fits=step_fits(parts),
    )


def _tail_weight(standard: Floats, shares: Floats) -> float:
    """How many times a normal likelihood overrates the surprise of the column's outlying rows.

    That likelihood takes a row at z for z²/2 nats, while a tail that holds a share s of the rows
    warrants about 1 - ln s. A normal column has a tail weight of 1.
    """
    order = np.argsort(-np.abs(standard))
    surprises = 1 - np.log(np.cumsum(shares[order]))
    return max(1.0, float((standard[order] ** 2 / 2 / surprises).max()))


def _tail_weights(part: Parts, shares: Floats) -> Floats:
    """By role. A parent's is the greater of its state's and its number's, over all rows.

    Numbers are taken warped. Outliers that a warp removes need no surcharge on the raw scale
    either, since a raw regression has to beat the warped one.
    """
    weights = np.ones(3)
    states = np.bincount(np.minimum(part.codes, MAX_INDICATORS), shares)
    rarest = states[states > 0].min()
    weights[[AS_PARENT, AS_STATE]] = max(1, (1 - rarest) / rarest / 2 / (1 - np.log(rarest)))
    if part.number is not None:
        kept = part.codes == part.size - 1
        share = shares[kept].sum()
        standard = part.number.standard[WARPED]
        weights[AS_NUMBER] = _tail_weight(standard[kept], shares[kept] / share)
        overall = _tail_weight(standard / np.sqrt(share), shares)
        weights[AS_PARENT] = max(weights[AS_PARENT], overall)
    return weights


def _add_products(
    parts: Sequence[Parts],
    first_column: Integers,
    indicators: Integers,
    shares: Floats,
    products: Floats,
) -> None:
    kept, columns = np.flatnonzero(shares), products.shape[1]
    for rows in np.array_split(kept, 1 + len(kept) * columns // BLOCK_CELLS):
        roots = np.sqrt(shares[rows])
        block = np.tile(roots, (columns, 1))
        for part, first, count in zip(parts, first_column, indicators, strict=True):
            states = np.minimum(part.codes[rows], count)
            block[first : first + count] *= states == np.arange(1, count + 1)[:, None]
        for scale in (RAW, WARPED):
            for part, column in zip(parts, first_column + indicators, strict=True):
                if part.number is not None:
                    block[column] = roots * part.number.standard[scale, rows]
            products[scale] += block @ block.T
